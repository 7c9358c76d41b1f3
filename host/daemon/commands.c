/* The commands that come over the Unix socket. */
#include "base/error.h"
#include "base/io.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/suggest.h"
#include "daemon/listener.h"
#include "daemon/status.h"
#include "supervise/backlog.h"

#include <inttypes.h>
#include <signalbus/text.h>

enum {
    SKIP_GRACE_MS = 1000
};

static struct instance *find_instance(const struct daemon *daemon, const char *name, GError **error)
{
    struct instance *instance = daemon_find_instance(daemon, name);

    if (instance)
        return instance;
    g_autofree const char **names = g_new0(const char *, daemon->instances->len + 1);
    for (guint i = 0; i < daemon->instances->len; i++)
        names[i] = instance_spec(daemon->instances->pdata[i])->name;
    g_autofree char *advice = suggest_advice(name, names);
    error_set(error, "no plugin is named \"%s\"; %s", name, advice);
    return NULL;
}

/* `words` is skip NAME, replay NAME, or history NAME NANOSECONDS. */
static bool edit_backlog(struct daemon *daemon, char **words, GString *reply, GError **error)
{
    LOCKED(&daemon->admin);
    struct instance *instance = find_instance(daemon, words[1], error);
    bool skips = g_str_equal(words[0], "skip");
    uint64_t count = 0;

    if (!instance)
        return false;
    instance_ask_to_stop(instance, false,
                         clock_ms() + (skips ? SKIP_GRACE_MS : daemon->policy->stop_timeout_ms));
    if (!instance_wait_stopped(instance))
        return error_set(error, "the plugin's thread does not stop; restart the daemon");
    bool ok = skips       ? backlog_skip(instance, &count, error)
              : !words[2] ? backlog_replay_aside(instance, &count, error)
                          : backlog_replay_history(instance, g_ascii_strtoll(words[2], NULL, 10),
                                                   &count, error);
    instance_start(instance, false);
    if (!ok)
        return false;
    g_autofree char *text = g_strdup_printf("plugin %s: %s %" PRIu64 " %sevent%s", words[1],
                                            skips ? "skipped" : "replaying", count,
                                            skips      ? ""
                                            : words[2] ? "earlier "
                                                       : "set-aside ",
                                            count == 1 ? "" : "s");
    log_line("%s", text);
    g_string_append_printf(reply, "%s\n", text);
    return true;
}

static bool reload(struct daemon *daemon, GString *reply, GError **error)
{
    g_autoptr(GString) summary = g_string_new(NULL);
    bool ok = daemon_reload(daemon, summary, error);

    g_string_append_printf(reply, "%s\n", summary->str);
    return ok;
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
    else if (is_command(words, "skip", 1) || is_command(words, "replay", 1) ||
             is_command(words, "history", 2))
        return edit_backlog(daemon, words, reply, error);
    else if (is_command(words, "tail", 2))
        return g_string_truncate(reply, 0) && tail_run(daemon, words[1], words[2], fd, error);
    else
        return error_set(error, "this daemon does not know that command");
    return true;
}

void commands_run(struct daemon *daemon, const char *line, int fd)
{
    g_autoptr(GString) reply = g_string_new(COMMAND_OK);
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) words = NULL;

    if (!g_shell_parse_argv(line, NULL, &words, &error) ||
        !dispatch(daemon, words, fd, reply, &error))
        g_string_printf(reply, "%s\n", error->message);
    io_write(fd, reply->str, reply->len);
}
