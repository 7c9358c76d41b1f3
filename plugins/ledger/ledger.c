/* Records model calls, tool calls and runs in a SQLite file, each exactly once.
 *
 * Entries wait in memory until `flush`, so a write that fails can be tried
 * again. Writing an entry twice changes nothing, so neither does a redelivery.
 */
#include "common/amendment.h"
#include "ledger/amend.h"
#include "ledger/backup.h"
#include "ledger/predecessor.h"
#include "ledger/schema.h"
#include "ledger/writer.h"

#include <signalbus/plugin.h>

enum {
    MOST_WAITING_ENTRIES = 32768,
    MOST_WAITING_TEXT = 16 << 20,
    TIDY_EVERY_MS = 1000,
    TIDY_FOR_MS = 200,
    LAST_TIDY_FOR_MS = 5000,
    SHORTEST_KEEP_MS = 86400000,
    STATE_VERSION = 1,
};

static const sb_option options[] = {
    {.name = "file",
     .type = SB_OPT_PATH,
     .flags = SB_OPT_REQUIRED | SB_OPT_SQLITE,
     .help = "The SQLite file; it is created if it is missing."},
    {.name = "retention",
     .type = SB_OPT_DURATION,
     .help = "Removes entries older than this, such as 400d. Without it, all are kept."},
    {0},
};

struct ledger {
    struct ledger_writer *writer;
    struct entry_batch waiting;
    bool told_of_expired;
    uint64_t last_seq; /* Of the latest event that was recorded. */
    /* While their entries may still come again; otherwise NULL. */
    GPtrArray *predecessors;
    struct ledger_file committed; /* With `predecessors`: what they were found by. */
    bool has_left_out;            /* Since the last flush, because a predecessor has it. */
};

/* The clock is kept here too, since a file that is renamed takes its own copy along. */
struct state {
    uint64_t version;
    struct steady_clock clock;
    struct ledger_file file;
    uint64_t last_seq;
};

static void save_state(const sb_host *host, const struct ledger *ledger)
{
    struct ledger_file file =
        ledger->predecessors ? ledger->committed : writer_file(ledger->writer);
    struct state state = {STATE_VERSION, *writer_clock(ledger->writer), file, ledger->last_seq};

    steady_clock_read(&state.clock);
    host->save_state(host, &state, sizeof state);
}

static void load_state(const sb_host *host, struct ledger *ledger)
{
    sb_str saved = host->saved_state(host);
    struct state state = {0};

    if (saved.len == sizeof state)
        memcpy(&state, saved.ptr, sizeof state);
    if (state.version != STATE_VERSION)
        return;
    *writer_clock(ledger->writer) = state.clock;
    ledger->last_seq = state.last_seq;
    ledger->committed = state.file;
    ledger->predecessors = predecessors_open(host->option(host, "file").text.ptr, state.file);
}

static sb_status fail(const sb_host *host, sb_status status, const GError *error)
{
    return host->fail(host, status, "file: %s: %s", host->option(host, "file").text.ptr,
                      error->message);
}

/* Whatever stops a write is no fault of the events, so they wait. */
static sb_status flush(const sb_host *host, void *user)
{
    struct ledger *ledger = user;
    g_autoptr(GError) error = NULL;
    uint64_t expired;

    if (ledger->waiting.entries->len == 0)
        return SB_OK;
    amend_batch(&ledger->waiting);
    if (!writer_write(ledger->writer, &ledger->waiting, &expired, &error))
        return fail(host, SB_RETRY, error);
    if (expired > 0 && !ledger->told_of_expired)
        host->log(host, "events older than the retention of %s are not recorded",
                  host->option(host, "retention").text.ptr);
    ledger->told_of_expired |= expired > 0;
    entry_batch_empty(&ledger->waiting);
    if (!ledger->has_left_out)
        g_clear_pointer(&ledger->predecessors, g_ptr_array_unref);
    ledger->has_left_out = false;
    save_state(host, ledger);
    return SB_OK;
}

/* A call may have waited in the journal since before the prices that stored calls were tried at. */
static const sb_event *with_late_price(const sb_host *host, const sb_event *event)
{
    const sb_model_call_complete *call = (const void *)event;

    if (event->kind != SB_KIND_MODEL_CALL_COMPLETE || call->cost_source != SB_COST_UNPRICED ||
        !call->usage)
        return NULL;
    const sb_model_call_complete *priced = host->price(host, call);
    return priced && priced->cost_source != SB_COST_UNPRICED ? &priced->base : NULL;
}

/* `entry` is the last that waits. A replay of older events is meant for the new file. */
static void leave_out_if_recorded(struct ledger *ledger, const struct ledger_entry *entry,
                                  uint64_t seq)
{
    GArray *entries = ledger->waiting.entries;

    if (!ledger->predecessors || seq <= ledger->last_seq ||
        !predecessors_have(ledger->predecessors, entry))
        return;
    g_array_set_size(entries, entries->len - 1);
    ledger->has_left_out = true;
}

static sb_status record(const sb_host *host, const sb_event *event, void *user)
{
    struct ledger *ledger = user;
    const sb_amendment *amendment = event->kind == SB_KIND_AMENDMENT ? (const void *)event : NULL;
    const sb_event *form = amendment ? amended_event(amendment) : event;

    if ((ledger->waiting.entries->len >= MOST_WAITING_ENTRIES ||
         ledger->waiting.text_len >= MOST_WAITING_TEXT) &&
        flush(host, ledger) != SB_OK)
        return SB_RETRY;
    const sb_event *priced = with_late_price(host, form);
    struct ledger_entry *entry = entry_batch_add(&ledger->waiting, priced ? priced : form);

    if (priced)
        entry_mark_repriced(entry);
    if (amendment)
        entry_mark_amended(entry, amendment);
    else
        leave_out_if_recorded(ledger, entry, event->seq);
    ledger->last_seq = MAX(ledger->last_seq, event->seq);
    return SB_OK;
}

static const sb_model_call_complete *price(void *data, const sb_model_call_complete *call)
{
    const sb_host *host = data;

    return host->price(host, call);
}

static bool price_unpriced(const sb_host *host, struct ledger *ledger, int64_t ms, GError **error)
{
    struct ledger_prices prices = {host->prices_digest(host), price, (void *)host};

    return prices.digest == 0 || writer_price_unpriced(ledger->writer, &prices, ms, error);
}

/* A file that is locked now is tidied later. */
static sb_status tidy_for(const sb_host *host, struct ledger *ledger, int64_t ms, bool is_last)
{
    g_autoptr(GError) error = NULL;

    /* Each part may overrun by a step, and together they must stay inside the timeout. */
    ms = MIN(ms, host->timeout_ms / 4);
    if (price_unpriced(host, ledger, ms, &error) &&
        writer_tidy(ledger->writer, ms, is_last, &error))
        return SB_OK;
    return error->code == SQLITE_BUSY ? SB_OK : fail(host, SB_FAIL, error);
}

static sb_status tidy(const sb_host *host, void *user)
{
    return tidy_for(host, user, TIDY_FOR_MS, false);
}

static sb_status fini(const sb_host *host, void *user, int32_t finished)
{
    struct ledger *ledger = user;
    sb_status status = finished ? tidy_for(host, ledger, LAST_TIDY_FOR_MS, true) : SB_OK;

    writer_free(ledger->writer);
    g_clear_pointer(&ledger->predecessors, g_ptr_array_unref);
    entry_batch_clear(&ledger->waiting);
    g_free(ledger);
    return status;
}

static sb_status check(const sb_host *host)
{
    const char *path = host->option(host, "file").text.ptr;
    sb_value retention = host->option(host, "retention");
    g_autoptr(GError) error = NULL;

    /* "12m" is twelve minutes, and would empty the ledger of someone who meant months. */
    if (retention.kind != SB_VALUE_NULL && retention.integer < SHORTEST_KEEP_MS)
        return host->fail(host, SB_FAIL, "retention: expected 1d or more; m stands for minutes");
    if (g_str_equal(path, "-") ||
        (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        return host->fail(host, SB_FAIL, "file: expected a regular file, such as ledger.db");
    if (!host->open_file(host, path))
        return SB_FAIL;
    return schema_check(path, &error) ? SB_OK : fail(host, SB_FAIL, error);
}

static sb_status start(const sb_host *host, struct ledger *ledger)
{
    if (on_ended_events(host, record, ledger) != SB_OK ||
        host->on(host, SB_AMENDMENT, record, ledger) != SB_OK)
        return SB_FAIL;
    return host->every(host, TIDY_EVERY_MS, tidy, ledger);
}

static sb_status init(const sb_host *host, void **user)
{
    struct ledger *ledger = g_new0(struct ledger, 1);

    *user = ledger;
    ledger->writer = writer_new(host->option(host, "file").text.ptr,
                                host->option(host, "retention").integer, host->durable);
    entry_batch_init(&ledger->waiting);
    sb_status status = start(host, ledger);
    if (status != SB_OK)
        fini(host, ledger, false);
    return status;
}

static sb_status begin(const sb_host *host, void *user)
{
    struct ledger *ledger = user;
    g_autoptr(GError) error = NULL;

    load_state(host, ledger);
    /* A lock or a full disk will pass, and the first flush opens the file then.
     * Prices are tried at once, since on a new file that takes no reading. */
    bool is_open = writer_open(ledger->writer, &error) && price_unpriced(host, ledger, 0, &error);
    if (!is_open && error->code != SQLITE_BUSY && error->code != SQLITE_FULL &&
        error->code != SQLITE_IOERR)
        return fail(host, SB_FAIL, error);
    if (is_open)
        save_state(host, ledger);
    return SB_OK;
}

static sb_status backup(const sb_host *host, const char *folder)
{
    const char *path = host->option(host, "file").text.ptr;
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *copy = g_build_filename(folder, name, NULL);
    g_autoptr(GError) error = NULL;

    return ledger_back_up(path, copy, &error) ? SB_OK : fail(host, SB_FAIL, error);
}

SB_PLUGIN(.name = "ledger", .help = "Records calls and runs in SQLite, for `signalbus report`.",
          .options = options, .check = check, .init = init, .flush = flush, .fini = fini,
          .begin = begin, .backup = backup);
