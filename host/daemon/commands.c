#include "daemon/commands.h"

#include "base/error.h"
#include "base/io.h"
#include "base/lock.h"
#include "base/log.h"
#include "common/suggest.h"
#include "daemon/pages.h"
#include "daemon/reload_prices.h"
#include "daemon/status.h"
#include "server/protocols.h"
#include "supervise/backlog.h"

#include <inttypes.h>
#include <signalbus/text.h>

enum {
    SKIP_GRACE_MS = 1000,
    HANG_UP_CHECK_MS = 200,
};

static void refuse_name(struct daemon *daemon, const char *name, GError **error)
{
    g_autoptr(GArray) statuses = daemon_instance_statuses(daemon);
    g_autofree const char **names = g_new0(const char *, statuses->len + 1);

    for (guint i = 0; i < statuses->len; i++)
        names[i] = g_array_index(statuses, struct instance_status, i).name;
    g_autofree char *advice = suggest_advice(name, names);
    error_set(error, "no plugin is named \"%s\"; %s", name, advice);
}

static struct instance *find_instance(struct daemon *daemon, const char *name, GError **error)
{
    struct instance *instance = daemon_find_instance(daemon, name);

    if (!instance)
        refuse_name(daemon, name, error);
    else if (daemon->reload_claims &&
             g_ptr_array_find((GPtrArray *)daemon->reload_claims, instance, NULL))
        error_set(error, "a reload is changing plugin %s; try again when it is done", name);
    else
        return instance;
    return NULL;
}

/* One of the things that can be done to a stopped instance's position. */
struct backlog_edit {
    enum {
        EDIT_SKIP,
        EDIT_REPLAY_ASIDE,
        EDIT_REPLAY_HISTORY
    } what;
    int64_t since_ns;
};

static bool apply_edit(struct instance *instance, struct backlog_edit edit, uint64_t *count,
                       GError **error)
{
    if (edit.what == EDIT_SKIP)
        return backlog_skip(instance, count, error);
    if (edit.what == EDIT_REPLAY_ASIDE)
        return backlog_replay_aside(instance, count, error);
    return backlog_replay_history(instance, edit.since_ns, count, error);
}

static void report_edit(GString *reply, const char *name, struct backlog_edit edit, uint64_t count)
{
    static const char *const adjectives[] = {
        [EDIT_SKIP] = "", [EDIT_REPLAY_ASIDE] = "set-aside ", [EDIT_REPLAY_HISTORY] = "earlier "};
    g_autofree char *text = g_strdup_printf("plugin %s: %s %" PRIu64 " %sevent%s", name,
                                            edit.what == EDIT_SKIP ? "skipped" : "replaying", count,
                                            adjectives[edit.what], count == 1 ? "" : "s");

    log_info("%s", text);
    g_string_append_printf(reply, "%s\n", text);
}

static bool edit_backlog(struct daemon *daemon, const char *name, struct backlog_edit edit,
                         GString *reply, GError **error)
{
    LOCKED(&daemon->admin);
    struct instance *instance = find_instance(daemon, name, error);
    int64_t grace_ms = edit.what == EDIT_SKIP ? SKIP_GRACE_MS : daemon->policy->stop_timeout_ms;
    uint64_t count = 0;

    if (!instance)
        return false;
    instance_ask_to_stop(instance, false, clock_ms() + grace_ms);
    if (!instance_wait_stopped(instance)) {
        instance_resume(instance);
        return error_set(error, "the plugin's thread does not stop; restart the daemon");
    }
    bool ok = apply_edit(instance, edit, &count, error);
    instance_start(instance, START_PATIENT);
    if (ok)
        report_edit(reply, name, edit, count);
    return ok;
}

static struct backlog_edit history_since(const char *nanoseconds)
{
    return (struct backlog_edit){EDIT_REPLAY_HISTORY, g_ascii_strtoll(nanoseconds, NULL, 10)};
}

static bool reload(struct daemon *daemon, GString *reply, GError **error)
{
    g_autoptr(GString) summary = g_string_new(NULL);
    bool ok = daemon_reload(daemon, summary, error);

    g_string_append_printf(reply, "%s\n", summary->str);
    return ok;
}

static bool restart(struct daemon *daemon, const char *name, GString *reply, GError **error)
{
    LOCKED(&daemon->reloading);
    struct instance *instance = find_instance(daemon, name, error);

    if (!instance)
        return false;
    if (!daemon_restart(daemon, instance, error)) {
        g_prefix_error(error, "restart refused, and the old build goes on: ");
        log_error("%s", (*error)->message);
        return false;
    }
    log_info("plugin %s: restarted", name);
    g_string_append_printf(reply, "plugin %s: restarted\n", name);
    return true;
}

/* It writes its own reply, as the events come. */
static bool tail(struct daemon *daemon, char **words, int fd, GString *reply, GError **error)
{
    g_string_truncate(reply, 0);
    return tail_run(daemon, words[1], words[2], fd, error);
}

/* Keeps all that a copy of the state needs, until the client hangs up. */
static void hold_for_backup(struct daemon *daemon, int fd, GString *reply)
{
    struct journal *journal = daemon->context.journal;
    struct policy *policy = daemon_policy(daemon);
    struct hold hold;
    char byte;

    g_string_append_printf(reply, "%s\n", policy->state_dir);
    policy_unref(policy);
    LOCKED(&daemon->saving);
    journal_hold_needed(journal, &hold);
    while (io_write(fd, reply->str, reply->len) && !daemon->context.stopping) {
        g_string_truncate(reply, 0);
        if (!io_readable(fd, HANG_UP_CHECK_MS))
            continue;
        /* Each byte asks for the journal's end. */
        if (!io_read(fd, &byte, 1))
            break;
        g_string_printf(reply, "%" PRIu64 "\n", journal_head(journal).offset);
    }
    g_string_truncate(reply, 0);
    journal_release(journal, &hold);
}

static bool is_command(char **words, const char *name, unsigned operands)
{
    return g_str_equal(words[0], name) && g_strv_length(words) == 1 + operands;
}

static bool dispatch(struct daemon *daemon, char **words, int fd, GString *reply, GError **error)
{
    if (is_command(words, "status", 0))
        status_write_text(reply, daemon);
    else if (is_command(words, "status-json", 0))
        status_write_json(reply, daemon);
    else if (is_command(words, "reload", 0))
        return reload(daemon, reply, error);
    else if (is_command(words, "reload-prices", 0))
        return daemon_reload_prices(daemon, reply, error);
    else if (is_command(words, "restart", 1))
        return restart(daemon, words[1], reply, error);
    else if (is_command(words, "skip", 1))
        return edit_backlog(daemon, words[1], (struct backlog_edit){EDIT_SKIP}, reply, error);
    else if (is_command(words, "replay", 1))
        return edit_backlog(daemon, words[1], (struct backlog_edit){EDIT_REPLAY_ASIDE}, reply,
                            error);
    else if (is_command(words, "history", 2))
        return edit_backlog(daemon, words[1], history_since(words[2]), reply, error);
    else if (is_command(words, "backup", 0))
        hold_for_backup(daemon, fd, reply);
    else if (is_command(words, "page", 1))
        return pages_fetch_for_owner(daemon, words[1], reply, error);
    else if (is_command(words, "tail", 2))
        return tail(daemon, words, fd, reply, error);
    else
        return error_set(error, "this daemon does not know that command");
    return true;
}

void commands_run(const char *line, int fd, void *daemon)
{
    g_autoptr(GString) reply = g_string_new(COMMAND_OK);
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) words = NULL;

    if (!g_shell_parse_argv(line, NULL, &words, &error) ||
        !dispatch(daemon, words, fd, reply, &error))
        g_string_printf(reply, "%s\n", error->message);
    io_write(fd, reply->str, reply->len);
}
