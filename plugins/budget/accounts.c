#include "accounts.h"

enum {
    STATE_VERSION = 1,
    NOTABLE_PART = 10, /* An account with a tenth of the limit is as notable as any. */
};

/* The saved form as well. */
struct book {
    uint32_t version;
    uint32_t uses;
    uint64_t limit;
    struct account rows[];
};

struct accounts {
    struct book *book;
    size_t count;
    size_t capacity;
    GHashTable *index; /* Of rows, which start with their id. */
    uint64_t lost;
};

struct ranking {
    const struct book *book;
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
    struct accounts accounts = {g_malloc(sizeof(struct book) + capacity * sizeof(struct account)),
                                .capacity = capacity,
                                .index = g_hash_table_new(g_int64_hash, g_int64_equal)};

    *accounts.book = (struct book){STATE_VERSION, .limit = limit_picousd};
    return g_memdup2(&accounts, sizeof accounts);
}

void accounts_free(struct accounts *accounts)
{
    g_hash_table_unref(accounts->index);
    g_free(accounts->book);
    g_free(accounts);
}

struct account *accounts_find(const struct accounts *accounts, uint64_t id)
{
    return g_hash_table_lookup(accounts->index, &id);
}

static void reindex(struct accounts *accounts, size_t count)
{
    g_hash_table_remove_all(accounts->index);
    for (accounts->count = 0; accounts->count < count; accounts->count++)
        g_hash_table_add(accounts->index, &accounts->book->rows[accounts->count]);
}

static int most_needed_first(const void *first, const void *second, void *data)
{
    const struct account *a = first;
    const struct account *b = second;
    const struct ranking *ranking = data;
    sb_total notable = ranking->by_spend ? ranking->book->limit / NOTABLE_PART : 0;
    sb_total stake_a = MIN(account_spent(a), notable);
    sb_total stake_b = MIN(account_spent(b), notable);
    uint32_t idle_a = ranking->book->uses - a->last_use;
    uint32_t idle_b = ranking->book->uses - b->last_use;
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
    struct account *rows = accounts->book->rows;
    size_t quarter = accounts->count / 4;
    struct ranking ranking = {accounts->book, now};

    qsort_r(rows, accounts->count, sizeof *rows, most_needed_first, &ranking);
    ranking.by_spend = true;
    qsort_r(rows + quarter, accounts->count - quarter, sizeof *rows, most_needed_first, &ranking);
    for (size_t i = accounts->count - quarter; i < accounts->count; i++)
        accounts->lost += rows[i].open_until > now;
    reindex(accounts, accounts->count - quarter);
}

static struct account *add(struct accounts *accounts, struct account account, int64_t now)
{
    if (accounts->count == accounts->capacity)
        make_room(accounts, now);
    struct account *row = &accounts->book->rows[accounts->count++];

    *row = account;
    g_hash_table_add(accounts->index, row);
    return row;
}

struct account *accounts_use(struct accounts *accounts, uint64_t id, int64_t now)
{
    struct account *account = accounts_find(accounts, id);

    if (!account)
        account = add(accounts, (struct account){id}, now);
    account->last_use = ++accounts->book->uses;
    return account;
}

void accounts_expire(struct accounts *accounts, int64_t closed_before)
{
    struct account *rows = accounts->book->rows;
    size_t kept = 0;

    for (size_t i = 0; i < accounts->count; i++) {
        if (rows[i].open_until >= closed_before)
            rows[kept++] = rows[i];
    }
    if (kept < accounts->count)
        reindex(accounts, kept);
}

uint64_t accounts_take_lost(struct accounts *accounts)
{
    uint64_t lost = accounts->lost;

    accounts->lost = 0;
    return lost;
}

sb_str accounts_save(struct accounts *accounts)
{
    return (sb_str){(const char *)accounts->book,
                    sizeof(struct book) + accounts->count * sizeof(struct account)};
}

bool accounts_load(struct accounts *accounts, sb_str saved, int64_t now)
{
    struct book head = {0};
    struct account row;

    if (saved.len == 0)
        return true;
    memcpy(&head, saved.ptr, MIN(saved.len, sizeof head));
    if (head.version != STATE_VERSION)
        return false;
    accounts->book->uses = head.uses;
    for (size_t at = sizeof head; at + sizeof row <= saved.len; at += sizeof row) {
        memcpy(&row, saved.ptr + at, sizeof row);
        if (head.limit != accounts->book->limit)
            row.announced = 0;
        add(accounts, row, now);
    }
    return true;
}
