#include "accounts.h"

#include "common/sum_table.h"

enum {
    STATE_VERSION = 1,
    NOTABLE_PART = 10, /* An account with a tenth of the limit is as notable as any. */
};

/* In the saved form, the accounts follow it. */
struct header {
    uint32_t version;
    uint32_t uses;
    uint64_t limit;
};

struct accounts {
    struct header header;
    struct sum_table *table; /* By id. */
    size_t capacity;
    uint64_t lost;
};

struct ranking {
    const struct header *header;
    int64_t now;
    bool by_spend;
};

void account_charge(struct account *account, const sb_model_call_complete *call)
{
    sb_total spent = account_spent(account) + (uint64_t)call->cost_picousd;

    spent = MIN(spent, ((sb_total)1 << 80) - 1);
    account->spent_low = (uint64_t)spent;
    account->spent_high = (uint16_t)(spent >> 64);
    if (call->cost_source == SB_COST_UNPRICED && account->unpriced_calls < UINT32_MAX)
        account->unpriced_calls++;
}

struct accounts *accounts_new(size_t capacity, uint64_t limit_picousd)
{
    struct accounts accounts = {.header = {STATE_VERSION, .limit = limit_picousd},
                                .table = sum_table_new(sizeof(struct account)),
                                .capacity = capacity};

    return g_memdup2(&accounts, sizeof accounts);
}

void accounts_free(struct accounts *accounts)
{
    sum_table_free(accounts->table);
    g_free(accounts);
}

static sb_str key_of(const uint64_t *id)
{
    return (sb_str){(const char *)id, sizeof *id};
}

const struct account *accounts_find(const struct accounts *accounts, uint64_t id)
{
    return sum_table_find(accounts->table, key_of(&id));
}

static struct account *store(struct accounts *accounts, const struct account *account)
{
    struct account *row = sum_table_use(accounts->table, key_of(&account->id));

    *row = *account;
    return row;
}

/* Empties the table, and returns what was in it. Free that. */
static struct account *take_all(struct accounts *accounts)
{
    sb_str bytes = sum_table_bytes(accounts->table);
    struct account *rows = g_memdup2(bytes.ptr, bytes.len);

    sum_table_empty(accounts->table);
    return rows;
}

static int most_needed_first(const void *first, const void *second, void *data)
{
    const struct account *a = first;
    const struct account *b = second;
    const struct ranking *ranking = data;
    sb_total notable = ranking->by_spend ? ranking->header->limit / NOTABLE_PART : 0;
    sb_total stake_a = MIN(account_spent(a), notable);
    sb_total stake_b = MIN(account_spent(b), notable);
    uint32_t idle_a = ranking->header->uses - a->last_use;
    uint32_t idle_b = ranking->header->uses - b->last_use;
    bool open_a = a->open_until > ranking->now;

    if (ranking->by_spend && open_a != (b->open_until > ranking->now))
        return open_a ? -1 : 1;
    if (stake_a != stake_b)
        return stake_a > stake_b ? -1 : 1;
    return (idle_a > idle_b) - (idle_a < idle_b);
}

/* Frees a quarter of the rows. The quarter that was used last always stays; of
 * the rest, closed accounts go first, and then those that spent least. */
static void make_room(struct accounts *accounts, int64_t now)
{
    size_t count = sum_table_count(accounts->table);
    size_t quarter = count / 4;
    g_autofree struct account *rows = take_all(accounts);
    struct ranking ranking = {&accounts->header, now};

    qsort_r(rows, count, sizeof *rows, most_needed_first, &ranking);
    ranking.by_spend = true;
    qsort_r(rows + quarter, count - quarter, sizeof *rows, most_needed_first, &ranking);
    for (size_t i = 0; i < count; i++) {
        if (i < count - quarter)
            store(accounts, &rows[i]);
        else if (rows[i].open_until > now)
            accounts->lost++;
    }
}

static struct account *add(struct accounts *accounts, struct account account, int64_t now)
{
    if (sum_table_count(accounts->table) == accounts->capacity)
        make_room(accounts, now);
    return store(accounts, &account);
}

struct account *accounts_use(struct accounts *accounts, uint64_t id, int64_t now)
{
    struct account *account = sum_table_use_existing(accounts->table, key_of(&id));

    if (!account)
        account = add(accounts, (struct account){id}, now);
    account->last_use = ++accounts->header.uses;
    return account;
}

static bool any_closed_before(const struct accounts *accounts, int64_t time)
{
    for (size_t i = 0; i < sum_table_count(accounts->table); i++) {
        const struct account *account = sum_table_row(accounts->table, i);

        if (account->open_until < time)
            return true;
    }
    return false;
}

void accounts_expire(struct accounts *accounts, int64_t closed_before)
{
    size_t count = sum_table_count(accounts->table);

    if (!any_closed_before(accounts, closed_before))
        return;
    g_autofree struct account *rows = take_all(accounts);
    for (size_t i = 0; i < count; i++) {
        if (rows[i].open_until >= closed_before)
            store(accounts, &rows[i]);
    }
}

uint64_t accounts_take_lost(struct accounts *accounts)
{
    uint64_t lost = accounts->lost;

    accounts->lost = 0;
    return lost;
}

void accounts_save(const struct accounts *accounts, GString *out)
{
    sb_str rows = sum_table_bytes(accounts->table);

    sb_text_add(out, &accounts->header, sizeof accounts->header);
    sb_text_add(out, rows.ptr, rows.len);
}

bool accounts_load(struct accounts *accounts, sb_str saved, int64_t now)
{
    struct header head = {0};
    struct account row;

    if (saved.len == 0)
        return true;
    memcpy(&head, saved.ptr, MIN(saved.len, sizeof head));
    if (head.version != STATE_VERSION)
        return false;
    accounts->header.uses = head.uses;
    for (size_t at = sizeof head; at + sizeof row <= saved.len; at += sizeof row) {
        memcpy(&row, saved.ptr + at, sizeof row);
        if (head.limit != accounts->header.limit)
            row.announced = 0;
        add(accounts, row, now);
    }
    return true;
}
