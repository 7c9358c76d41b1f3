#include "accounts.h"

#include <stdlib.h>
#include <string.h>

enum {
    NOTABLE_PART = 10, /* An account with a tenth of the limit is as notable as any. */
};

struct taken_account {
    struct account account;
    uint64_t id;
};

struct ranking {
    const struct accounts *accounts;
    bool by_spend;
};

void account_charge(struct account *account, const sb_model_call_complete *call, int sign)
{
    int64_t unpriced = account->unpriced_calls;

    account->spent += (signed_total)sign * call->cost_picousd;
    if (call->cost_source == SB_COST_UNPRICED)
        account->unpriced_calls = (int32_t)CLAMP(unpriced + sign, INT32_MIN, INT32_MAX);
}

static sb_str key_of(const uint64_t *id)
{
    return (sb_str){(const char *)id, sizeof *id};
}

static bool has_expired(const struct accounts *accounts, const struct account *account)
{
    return account->open_until + accounts->grace_s < accounts->now;
}

const struct account *accounts_find(const struct accounts *accounts, uint64_t id)
{
    static const struct account nothing;
    const struct account *account = sum_table_find(accounts->table, key_of(&id));

    return account && !has_expired(accounts, account) ? account : &nothing;
}

struct account *accounts_use_existing(struct accounts *accounts, uint64_t id)
{
    struct account *account = sum_table_use_existing(accounts->table, key_of(&id));

    if (account && has_expired(accounts, account))
        *account = (struct account){.open_until = (uint32_t)accounts->now};
    return account;
}

static void put_back(struct accounts *accounts, const struct taken_account *taken)
{
    *(struct account *)sum_table_use(accounts->table, key_of(&taken->id)) = taken->account;
}

/* Empties the table, and returns what was in it. Free that. */
static struct taken_account *take_all(struct accounts *accounts)
{
    size_t count = sum_table_count(accounts->table);
    struct taken_account *rows = g_new(struct taken_account, count);

    for (size_t i = 0; i < count; i++) {
        rows[i].account = *(const struct account *)sum_table_row(accounts->table, i);
        memcpy(&rows[i].id, sum_table_key(accounts->table, i).ptr, sizeof rows[i].id);
    }
    sum_table_empty(accounts->table);
    return rows;
}

static int most_needed_first(const void *first, const void *second, void *data)
{
    const struct account *a = first;
    const struct account *b = second;
    const struct ranking *ranking = data;
    const struct accounts *accounts = ranking->accounts;
    signed_total notable = ranking->by_spend ? accounts->limit / NOTABLE_PART : 0;
    signed_total stake_a = CLAMP(a->spent, 0, notable);
    signed_total stake_b = CLAMP(b->spent, 0, notable);
    uint32_t idle_a = accounts->uses - a->last_use;
    uint32_t idle_b = accounts->uses - b->last_use;
    bool open_a = a->open_until > accounts->now;

    if (ranking->by_spend && open_a != (b->open_until > accounts->now))
        return open_a ? -1 : 1;
    if (stake_a != stake_b)
        return stake_a > stake_b ? -1 : 1;
    return (idle_a > idle_b) - (idle_a < idle_b);
}

/* Frees a quarter of the rows. The quarter that was used last always stays; of
 * the rest, closed accounts go first, and then those that spent least. */
static void make_room(struct accounts *accounts)
{
    size_t count = sum_table_count(accounts->table);
    size_t quarter = count / 4;
    g_autofree struct taken_account *rows = take_all(accounts);
    struct ranking ranking = {accounts};

    qsort_r(rows, count, sizeof *rows, most_needed_first, &ranking);
    ranking.by_spend = true;
    qsort_r(rows + quarter, count - quarter, sizeof *rows, most_needed_first, &ranking);
    for (size_t i = 0; i < count; i++) {
        if (i < count - quarter)
            put_back(accounts, &rows[i]);
        else if (rows[i].account.open_until > accounts->now)
            accounts->lost++;
    }
}

struct account *accounts_use(struct accounts *accounts, uint64_t id)
{
    struct account *account = accounts_use_existing(accounts, id);

    if (!account) {
        if (sum_table_count(accounts->table) >= accounts->capacity)
            make_room(accounts);
        account = sum_table_use(accounts->table, key_of(&id));
        account->open_until = (uint32_t)accounts->now;
    }
    account->last_use = ++accounts->uses;
    return account;
}

void accounts_trim(struct accounts *accounts)
{
    while (sum_table_count(accounts->table) > accounts->capacity)
        make_room(accounts);
}

/* Removing a row has the whole table saved again, so they go in large lots. */
void accounts_tidy(struct accounts *accounts)
{
    size_t count = sum_table_count(accounts->table);
    size_t expired = 0;

    for (size_t i = 0; i < count; i++)
        expired += has_expired(accounts, sum_table_row(accounts->table, i));
    if (expired <= count / 4)
        return;
    g_autofree struct taken_account *rows = take_all(accounts);
    for (size_t i = 0; i < count; i++) {
        if (!has_expired(accounts, &rows[i].account))
            put_back(accounts, &rows[i]);
    }
}

void accounts_forget_alerts(struct accounts *accounts)
{
    for (size_t i = 0; i < sum_table_count(accounts->table); i++) {
        if (((const struct account *)sum_table_row(accounts->table, i))->announced == 0)
            continue;
        struct account *account = sum_table_use_number(accounts->table, i);

        account->announced = 0;
        account->passed_on = 0;
    }
}
