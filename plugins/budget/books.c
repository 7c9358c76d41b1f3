#include "books.h"

#include "common/clock.h"
#include "common/sum_state.h"

#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    HOUR_SECONDS = 3600,
    DAY_SECONDS = 24 * HOUR_SECONDS,
    TIDY_SECONDS = 60,
    STATE_VERSION = 2,
};

// clang-format off
#define TABLES_OF(books) {(books)->heading, (books)->accounts.table, (books)->waiting.table, NULL}
// clang-format on

/* The one row of `books.heading`. */
struct heading {
    uint64_t seed;
    uint64_t limit;
    uint64_t zone; /* A hash of its name. */
    int64_t fresh_since_ns;
    uint32_t now;
    uint32_t edition;
    uint32_t account_uses;
    uint32_t waiting_uses;
};

/* Version 1 of the saved state is this, and then accounts. */
struct heading_v1 {
    uint32_t version;
    uint32_t uses;
    uint64_t limit;
};

struct account_v1 {
    uint64_t id;
    uint64_t spent_low;
    uint16_t spent_high;
    uint16_t announced : 15;
    uint16_t run_ended : 1;
    uint32_t unpriced_calls;
    uint32_t last_use;
    uint32_t open_until; /* Seconds since 1970. */
};

static uint64_t hash_text(sb_str text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text.len ? text.ptr : "", text.len, seed);
}

static uint64_t hash_number(int64_t number, uint64_t seed)
{
    return XXH3_64bits_withSeed(&number, sizeof number, seed);
}

static uint64_t hash_zone(const char *name)
{
    return hash_text(sb_str_of(name), 0);
}

uint64_t books_account_id(const struct books *books, const struct subject *subject)
{
    return hash_text(subject->key,
                     hash_text(subject->run, hash_number(subject->period, books->seed)));
}

uint64_t books_service_id(const struct books *books, const struct subject *subject)
{
    return hash_text(subject->service, hash_number(subject->period, books->seed + 1));
}

uint64_t books_trace_id(const struct books *books, const struct subject *subject)
{
    sb_str key = books->rule.by == BY_FIELD ? subject->key : (sb_str){0};

    return hash_text(key, hash_text(subject->trace, hash_number(subject->period, books->seed)));
}

uint64_t books_delegated_id(const struct books *books, const struct subject *subject)
{
    return ~books_trace_id(books, subject);
}

uint64_t books_unlabelled_id(const struct books *books, const sb_event *event, sb_str run)
{
    int64_t period = rule_period_of(&books->rule, event->ts_ns);

    return hash_text(run, hash_text(event->service, hash_number(period, books->seed + 1)));
}

uint64_t books_unpriced_id(const struct books *books, int64_t ts_ns)
{
    return hash_number(period_number(books->rule.zone, books->rule.unit, ts_ns), ~books->seed);
}

/* A machine that wakes from a long sleep may have late calls waiting, so a step is a day at most.
 */
void books_read_clock(struct books *books)
{
    int64_t wall_s = clock_wall_seconds();

    if (wall_s == books->wall_s)
        return;
    int64_t uptime_s = clock_uptime_seconds();

    books->accounts.now += CLAMP(uptime_s - books->uptime_s, 0, DAY_SECONDS);
    books->waiting.now = books->accounts.now;
    books->uptime_s = uptime_s;
    books->wall_s = wall_s;
    books->present = period_number(books->rule.zone, books->rule.unit, wall_s * NS_PER_SECOND);
}

static struct heading *heading_of(struct books *books)
{
    return sum_table_use(books->heading, (sb_str){0});
}

static void save_tables(const sb_host *host, struct books *books)
{
    struct sum_table *tables[] = TABLES_OF(books);

    *heading_of(books) = (struct heading){
        .seed = books->seed,
        .limit = books->rule.limit,
        .zone = hash_zone(g_time_zone_get_identifier(books->rule.zone)),
        .fresh_since_ns = books->fresh_since_ns,
        .now = (uint32_t)books->accounts.now,
        .edition = books->edition,
        .account_uses = books->accounts.uses,
        .waiting_uses = books->waiting.uses,
    };
    sum_state_save((struct sum_state){STATE_VERSION, tables}, host);
}

void books_save(const sb_host *host, struct books *books)
{
    if (books->accounts.lost)
        host->log(host,
                  "forgot the %" PRIu64 " smallest of its idle sums, which may still have been "
                  "open; raise max_keys to keep more",
                  books->accounts.lost);
    books->accounts.lost = 0;
    if (books->accounts.now >= books->tidy_at) {
        accounts_tidy(&books->accounts);
        accounts_tidy(&books->waiting);
        books->tidy_at = books->accounts.now + TIDY_SECONDS;
    }
    save_tables(host, books);
}

/* It has no provisional sums and no record of `by` and `period`. Its zone was UTC unless the
 * section had one. */
static bool load_version_1(const sb_host *host, struct books *books, sb_str saved)
{
    bool has_own_zone = host->option(host, "timezone").text.ptr;
    const char *zone = has_own_zone ? g_time_zone_get_identifier(books->rule.zone) : "UTC";
    struct heading_v1 head;
    struct account_v1 old;

    if (saved.len < sizeof head)
        return false;
    memcpy(&head, saved.ptr, sizeof head);
    if (head.version != 1)
        return false;
    *heading_of(books) = (struct heading){books->seed, head.limit, hash_zone(zone), clock_wall_ns(),
                                          .account_uses = head.uses};
    for (size_t at = sizeof head; at + sizeof old <= saved.len; at += sizeof old) {
        memcpy(&old, saved.ptr + at, sizeof old);
        struct account *account =
            sum_table_use(books->accounts.table, (sb_str){(const char *)&old.id, sizeof old.id});

        *account = (struct account){
            .spent = (signed_total)old.spent_high << 64 | old.spent_low,
            .unpriced_calls = (int32_t)MIN(old.unpriced_calls, INT32_MAX),
            .last_use = old.last_use,
            .open_until = (uint32_t)MAX(old.open_until - books->wall_s, 0),
            .announced = old.announced,
            .run_ended = old.run_ended,
        };
    }
    return true;
}

/* Returns whether the rule has changed since `saved`. */
static bool follow_rule(const sb_host *host, struct books *books, const struct heading *saved)
{
    const char *zone = g_time_zone_get_identifier(books->rule.zone);
    bool has_new_zone = saved->zone != hash_zone(zone) && !books->rule.per_run;

    if (saved->seed != books->seed) {
        /* Kept, they would lack the calls from now on if the old rule came back. */
        sum_table_empty(books->accounts.table);
        sum_table_empty(books->waiting.table);
        books->fresh_since_ns = clock_wall_ns();
        books->edition++;
        host->log(host, "its \"by\" or \"period\" is new, so its sums start at 0");
        return true;
    }
    if (has_new_zone)
        host->log(host, "its calendar is now that of %s; sums so far keep their dates", zone);
    if (saved->limit == books->rule.limit)
        return has_new_zone;
    accounts_forget_alerts(&books->accounts);
    books->edition++;
    return true;
}

static bool load(const sb_host *host, struct books *books, sb_str saved)
{
    struct sum_table *tables[] = TABLES_OF(books);

    if (!sum_state_load((struct sum_state){STATE_VERSION, tables}, saved) &&
        !load_version_1(host, books, saved))
        return false;
    struct heading heading = *heading_of(books);

    books->accounts.now = heading.now;
    books->accounts.uses = heading.account_uses;
    books->waiting.now = heading.now;
    books->waiting.uses = heading.waiting_uses;
    books->edition = heading.edition;
    books->fresh_since_ns = heading.fresh_since_ns;
    accounts_trim(&books->accounts);
    accounts_trim(&books->waiting);
    /* At once, since the rule may change back before the next call. */
    if (follow_rule(host, books, &heading))
        save_tables(host, books);
    return true;
}

/* No less than a period, so that a sum outlives its own even while the machine's date is wrong. */
static int64_t grace_seconds(const struct rule *rule)
{
    if (rule->per_run)
        return HOUR_SECONDS / 4;
    if (rule->by == BY_RUN)
        return period_longest_seconds(rule->unit);
    return (rule->unit == UNIT_HOUR ? 7 : 45) * DAY_SECONDS;
}

static struct accounts new_accounts(const struct rule *rule, int64_t grace_s)
{
    return (struct accounts){sum_table_new(sizeof(struct account)), rule->max_keys, rule->limit,
                             grace_s};
}

sb_status books_open(const sb_host *host, struct books *books)
{
    const struct rule *rule = &books->rule;
    sb_str saved = host->saved_state(host);

    *books = (struct books){.uptime_s = clock_uptime_seconds()};
    if (rule_read(host, &books->rule) != SB_OK)
        return SB_FAIL;
    books->accounts = new_accounts(rule, grace_seconds(rule));
    books->waiting = new_accounts(rule, DAY_SECONDS);
    books->heading = sum_table_new(sizeof(struct heading));
    books->seed = hash_text(sb_str_of(rule->by_name), hash_text(sb_str_of(rule->period_name), 0));
    books_read_clock(books);
    if (saved.len == 0 || load(host, books, saved))
        return SB_OK;
    books_close(books);
    return host->fail(host, SB_FAIL, "its saved sums are from a later release");
}

void books_close(struct books *books)
{
    sum_table_free(books->accounts.table);
    sum_table_free(books->waiting.table);
    sum_table_free(books->heading);
    rule_clear(&books->rule);
}
