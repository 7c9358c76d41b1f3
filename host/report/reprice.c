#include "report/reprice.h"

#include "base/log.h"
#include "ledger/names.h"
#include "ledger/schema.h"
#include "ledger/summary.h"
#include "report/show.h"

enum {
    CALLS_PER_TRANSACTION = 10000,
    ENTRIES_PER_TRANSACTION = 100000,
    PAUSE_US = 10000, /* Between transactions, for another writer to get the lock. */
};

/* An entry's primary key. */
struct place {
    int64_t ts_ns;
    int64_t key_low;
    int64_t key_high;
};

struct priced {
    struct place place;
    int64_t picousd;
    int64_t source;
    const char *priced_as; /* Interned. */
};

struct repricing {
    struct db *db;
    struct pricer *pricer;
    struct place after;
    int64_t to_ns;
    sb_total priced;
    sb_total left;
    sb_total picousd;
};

static const char select_unpriced[] =
    "SELECT ts_ns, key_low, key_high, subject, provider, service_tier, has_usage, input_tokens,"
    " cache_read_tokens, cache_write_tokens, output_tokens, reasoning_tokens,"
    " cache_write_1h_tokens, web_searches FROM entry"
    " WHERE (ts_ns, key_low, key_high) > (?, ?, ?) AND ts_ns < ? AND kind = 0 AND cost_source = 0"
    " ORDER BY ts_ns, key_low, key_high LIMIT ?";

static void read_call(sqlite3_stmt *row, struct name_cache *names, struct event *event)
{
    int column = 3;

    event_init(event, SB_KIND_MODEL_CALL_COMPLETE);
    event->base.ts_ns = sqlite3_column_int64(row, 0);
    sb_str model = names_text(names, sqlite3_column_int64(row, column++));
    event->call.model = model.ptr ? model : sb_str_of("");
    event->call.provider = names_text(names, sqlite3_column_int64(row, column++));
    event->call.service_tier = names_text(names, sqlite3_column_int64(row, column++));
    int64_t has_usage = sqlite3_column_int64(row, column++);
    if (!has_usage)
        return;
    sb_usage *usage = event_add_usage(event);
    usage->input_tokens = sqlite3_column_int64(row, column++);
    usage->cache_read_tokens = sqlite3_column_int64(row, column++);
    usage->cache_write_tokens = sqlite3_column_int64(row, column++);
    usage->output_tokens = sqlite3_column_int64(row, column++);
    usage->reasoning_tokens = sqlite3_column_int64(row, column++);
    usage->cache_write_1h_tokens = sqlite3_column_int64(row, column++);
    usage->web_searches = sqlite3_column_int64(row, column++);
    if (has_usage == USAGE_UNSURE)
        event->base.flags |= SB_EVENT_USAGE_UNSURE;
}

/* Reads without the write lock. Returns how many calls it looked at. */
static size_t price_next(struct repricing *work, GArray *found)
{
    struct place *at = &work->after;
    struct name_cache *names = names_new(work->db);
    sqlite3_stmt *row = db_query(work->db, select_unpriced, at->ts_ns, at->key_low, at->key_high,
                                 work->to_ns, CALLS_PER_TRANSACTION);
    size_t count = 0;

    for (struct event event; db_step(work->db, row); count++) {
        *at = (struct place){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                             sqlite3_column_int64(row, 2)};
        read_call(row, names, &event);
        pricer_apply(work->pricer, &event);
        if (event.call.cost_source == SB_COST_UNPRICED) {
            work->left++;
            continue;
        }
        g_autofree char *label = g_strndup(event.call.priced_as.ptr, event.call.priced_as.len);
        struct priced priced = {*at, event.call.cost_picousd, event.call.cost_source,
                                g_intern_string(label)};
        g_array_append_val(found, priced);
    }
    names_free(names);
    return count;
}

static void store_prices(struct repricing *work, const GArray *found)
{
    static const char update[] =
        "UPDATE entry SET cost_picousd = ?, cost_source = ?, priced_as = ?"
        " WHERE ts_ns = ? AND key_low = ? AND key_high = ? AND cost_source = 0";
    struct db *db = work->db;
    struct name_cache *names = names_new(db);

    db_script(db, "BEGIN IMMEDIATE");
    for (guint i = 0; i < found->len; i++) {
        const struct priced *call = &g_array_index(found, struct priced, i);
        int64_t label = names_id(names, sb_str_of(call->priced_as), call->place.ts_ns);

        if (db_change(db, db_query(db, update, call->picousd, call->source, label,
                                   call->place.ts_ns, call->place.key_low, call->place.key_high))) {
            work->priced++;
            work->picousd += (uint64_t)call->picousd;
        }
    }
    names_free(names);
}

/* Quarters that a daemon keeps changing are left to it. */
static bool summarize_again(struct db *db, int64_t entries, GError **error)
{
    int64_t steps = db_number(db, db_query(db, "SELECT count(*) FROM unsummarized"), 0);
    bool is_due = true;

    for (steps += entries / ENTRIES_PER_TRANSACTION + 1; is_due && steps > 0; steps--) {
        db_script(db, "BEGIN IMMEDIATE");
        is_due = summary_catch_up(db, ENTRIES_PER_TRANSACTION, 0);
        if (!db_end(db, error))
            return false;
        g_usleep(PAUSE_US);
    }
    return true;
}

static void log_outcome(const struct repricing *work)
{
    g_autoptr(GString) line = g_string_new("calls priced: ");

    show_count(line, work->priced);
    show_money(g_string_append(line, ", for "), work->picousd, decimals_exact(work->picousd));
    show_count(g_string_append(line, "; still unpriced: "), work->left);
    log_line("%s", line->str);
}

bool reprice(struct db *db, struct prices *prices, struct span span, GError **error)
{
    struct repricing work = {
        db, pricer_new(prices), {span.from_ns - 1, INT64_MAX, INT64_MAX}, span.to_ns};
    bool ok = true;

    for (size_t count = CALLS_PER_TRANSACTION; ok && count == CALLS_PER_TRANSACTION;) {
        g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct priced));

        count = price_next(&work, found);
        if (found->len > 0)
            store_prices(&work, found);
        ok = db_end(db, error);
    }
    pricer_free(work.pricer);
    if (!ok)
        return false;
    log_outcome(&work);
    return summarize_again(db, (int64_t)work.priced, error);
}
