/* Emits a summary of each day or week from the ledger, once.
 *
 * The event and the saved progress go into one commit. If a crash parts them, the event is made
 * again with the same id, and the host drops it.
 */
#include "common/clock.h"
#include "ledger/schema.h"
#include "schedule.h"
#include "write.h"

#include <signalbus/plugin.h>

enum {
    TICK_MS = 500,
    MOST_MISSED = 7,
    MOST_CHANGES = 10,
    JUMP_S = 60,
    SAVE_CLOCK_EVERY_S = 600,
    PATIENCE_S = 600,
};

// clang-format off
static const sb_option options[] = {
    {"file", SB_OPT_PATH, SB_OPT_REQUIRED | SB_OPT_READ_ONLY | SB_OPT_SQLITE, .help = "The ledger's SQLite file."},
    {"ledger", SB_OPT_INSTANCE, .fallback = "ledger", .help = "The name of the section that writes that file."},
    {"period", SB_OPT_CHOICE, .fallback = "day", .choices = "day|week", .help = "What one digest covers. Weeks start on Monday."},
    {"at", SB_OPT_TEXT, .fallback = "09:00", .help = "When it is sent, in the host's timezone: 09:00, or for a week Tuesday 09:00."},
    {"by", SB_OPT_TEXT, .fallback = "model, agent", .help = "Where to look for changes: model, agent, service or labels.NAME."},
    {"changes", SB_OPT_INT, .fallback = "3", .help = "How many of the largest changes to name for each of those."},
    {"grace", SB_OPT_DURATION, .fallback = "1m", .help = "How long it waits for late events after a start, or a jump of the clock."},
    {0},
};
// clang-format on

SB_EVENT_TYPES(emitted, DIGEST_TYPE ": " DIGEST_FIELDS "\n");

/* Its times are seconds of uptime. */
struct digest {
    struct schedule schedule;
    struct scope scope;
    struct progress saved;
    int64_t saved_at_s;
    int64_t boot_date_s; /* It changes when the clock is set. */
    int64_t calm_since_s;
    uint64_t awaited_seq; /* What the ledger has to reach; 0 unless a digest is due. */
    int64_t awaited_since_s;
};

/* Runs and times are new in each period, and tools cost nothing. */
static bool can_compare(struct by by)
{
    return by.dimension == BY_MODEL || by.dimension == BY_AGENT || by.dimension == BY_SERVICE ||
           by.dimension == BY_LABEL;
}

static sb_status read_dimensions(const sb_host *host, struct grouping *grouping)
{
    static const char separators[] = ", \t";
    const char *text = host->option(host, "by").text.ptr;
    const char *at = text;

    do {
        g_autofree char *name = g_strndup(at, strcspn(at, separators));
        long column = g_utf8_pointer_to_offset(text, at) + 1;
        g_autoptr(GError) error = NULL;
        struct by by;

        if (!dimension_parse(name, &by) || !can_compare(by))
            return host->fail(
                host, SB_FAIL,
                "by: column %ld: expected model, agent, service or labels.NAME; found \"%s\"",
                column, name);
        if (!grouping_add(grouping, by, &error))
            return host->fail(host, SB_FAIL, "by: column %ld: %s", column, error->message);
        at += strlen(name);
        at += strspn(at, separators);
    } while (*at);
    return SB_OK;
}

static sb_status read_options(const sb_host *host, struct digest *digest)
{
    struct scope *scope = &digest->scope;

    scope->file = host->option(host, "file").text.ptr;
    scope->most_changes = (size_t)host->option(host, "changes").integer;
    if (scope->most_changes < 1 || scope->most_changes > MOST_CHANGES)
        return host->fail(host, SB_FAIL, "changes: expected 1 to %d", MOST_CHANGES);
    if (read_dimensions(host, &scope->by) != SB_OK)
        return SB_FAIL;
    return schedule_read(host, &digest->schedule);
}

static sb_status fail_to_read(const sb_host *host, sb_status status, const GError *error)
{
    return host->fail(host, status, "file: %s: %s", host->option(host, "file").text.ptr,
                      error->message);
}

/* Of the periods that were missed, one with no calls is not worth a message. */
static sb_status emit_digest(const sb_host *host, struct digest *digest, int64_t period,
                             bool is_latest)
{
    struct schedule *schedule = &digest->schedule;
    struct figures figures = {schedule->zone, schedule->unit, schedule_span(schedule, period)};
    g_autoptr(GString) event = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    bool is_read = figures_read(&figures, &digest->scope, &error);
    const struct cell *total = &figures.total.now;
    struct sent sent = {period, (int64_t)total->sums[SUM_CALLS] + (cell_spend(total) != 0)};

    if (is_read && (is_latest || sent.size > 0) && !schedule_was_sent(schedule, sent))
        write_digest(event, &figures, host->instance, schedule->progress.round);
    figures_clear(&figures);
    if (error)
        return fail_to_read(host, SB_RETRY, error);
    if (event->len == 0)
        return SB_OK;
    sb_status status = host->emit_json(host, event->str, event->len);
    if (status == SB_OK)
        schedule_note_sent(schedule, sent);
    return status;
}

/* After downtime, exporters and followed files have yet to bring what they kept. */
static bool has_been_calm(const sb_host *host, struct digest *digest)
{
    int64_t uptime_s = clock_uptime_seconds();
    int64_t boot_date_s = clock_wall_seconds() - uptime_s;

    if (ABS(boot_date_s - digest->boot_date_s) > JUMP_S)
        digest->calm_since_s = uptime_s;
    digest->boot_date_s = boot_date_s;
    return (uptime_s - digest->calm_since_s) * 1000 >= host->option(host, "grace").integer;
}

/* Under load a ledger always has a backlog, so it need only pass what had come by the due time. */
static bool has_ledger_caught_up(const sb_host *host, struct digest *digest, uint64_t reached)
{
    if (!digest->awaited_seq) {
        digest->awaited_seq = host->position(host, NULL);
        digest->awaited_since_s = clock_uptime_seconds();
    }
    return digest->awaited_seq && reached >= digest->awaited_seq;
}

static sb_status tick(const sb_host *host, void *user)
{
    struct digest *digest = user;
    struct progress *progress = &digest->schedule.progress;
    const char *ledger = host->option(host, "ledger").text.ptr;
    uint64_t reached = host->position(host, ledger);
    int64_t last_due = schedule_last_due(&digest->schedule);

    if (reached == 0)
        return host->fail(host, SB_RETRY, "ledger: there is no [plugin %s]", ledger);
    if (!has_been_calm(host, digest) || last_due <= progress->done) {
        digest->awaited_seq = 0;
        return SB_OK;
    }
    if (!has_ledger_caught_up(host, digest, reached)) {
        if (clock_uptime_seconds() - digest->awaited_since_s < PATIENCE_S)
            return SB_OK;
        return host->fail(host, SB_RETRY, "a digest waits for [plugin %s] to catch up", ledger);
    }
    int64_t period = MAX(progress->done + 1, last_due - MOST_MISSED + 1);
    sb_status status = emit_digest(host, digest, period, period == last_due);
    if (status == SB_OK)
        progress->done = period;
    else
        digest->awaited_seq = 0;
    return status;
}

static void save(const sb_host *host, struct digest *digest)
{
    digest->saved = digest->schedule.progress;
    digest->saved_at_s = clock_uptime_seconds();
    host->save_state(host, &digest->saved, sizeof digest->saved);
}

/* The clock changes with each tick, which is not worth a write to the disk. */
static sb_status flush(const sb_host *host, void *user)
{
    struct digest *digest = user;

    if (memcmp(&digest->saved, &digest->schedule.progress, offsetof(struct progress, clock)) != 0 ||
        clock_uptime_seconds() - digest->saved_at_s >= SAVE_CLOCK_EVERY_S)
        save(host, digest);
    return SB_OK;
}

static sb_status fini(const sb_host *host, void *user, int32_t finished)
{
    struct digest *digest = user;

    schedule_clear(&digest->schedule);
    g_free(digest);
    return SB_OK;
}

static sb_status check(const sb_host *host)
{
    struct digest digest = {0};
    sb_status status = read_options(host, &digest);
    g_autoptr(GError) error = NULL;

    schedule_clear(&digest.schedule);
    if (status != SB_OK)
        return status;
    return schema_check(digest.scope.file, &error) ? SB_OK : fail_to_read(host, SB_FAIL, error);
}

/* `run` remembers nothing, and so could not keep a digest from coming twice. */
static sb_status start(const sb_host *host, struct digest *digest)
{
    if (read_options(host, digest) != SB_OK)
        return SB_FAIL;
    if (!schedule_load(&digest->schedule, host->saved_state(host)))
        return host->fail(host, SB_FAIL, "its saved progress is from a later release");
    digest->calm_since_s = clock_uptime_seconds();
    return host->durable ? host->every(host, TICK_MS, tick, digest) : SB_OK;
}

static sb_status init(const sb_host *host, void **user)
{
    struct digest *digest = *user = g_new0(struct digest, 1);
    sb_status status = start(host, digest);

    if (status != SB_OK)
        fini(host, digest, false);
    return status;
}

/* So that a digest is not missed if the daemon stops before the first tick. */
static sb_status begin(const sb_host *host, void *user)
{
    save(host, user);
    return SB_OK;
}

SB_PLUGIN(.name = "digest", .help = "Emits a daily or weekly summary of the ledger.",
          .options = options, .check = check, .init = init, .flush = flush, .fini = fini,
          .event_types = emitted, .begin = begin);
