/* `signalbus guard` is a program of its own, so that the host links no HTTP client.
 *
 * A CLI takes the exit status 2 for a refusal, so every fault here gives 1, which it shows. */
#include "base/error.h"
#include "base/log.h"
#include "common/quantity.h"
#include "guard/ask.h"

#include <locale.h>
#include <signalbus/text.h>
#include <stdio.h>
#include <unistd.h>

#define DEFAULT_URL "http://127.0.0.1:4318"

enum {
    LARGEST_INPUT = 64 << 20,
    LONGEST_TIMEOUT_MS = 60000,
};

struct options {
    char *url;
    char *timeout;
    char *if_unreachable;
    bool denies_if_unreachable;
};

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);

    return value && *value ? value : NULL;
}

static bool parse_options(struct options *options, int argc, char **argv, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    const GOptionEntry entries[] = {
        {"url", 0, 0, G_OPTION_ARG_STRING, &options->url,
         "The daemon (default: $SIGNALBUS_URL, or " DEFAULT_URL ")", "URL"},
        {"timeout", 0, 0, G_OPTION_ARG_STRING, &options->timeout,
         "The longest wait for an answer (default: 2s)", "TIME"},
        {"if-unreachable", 0, 0, G_OPTION_ARG_STRING, &options->if_unreachable,
         "What to do without an answer (default: allow)", "allow|deny"},
        {0},
    };

    g_set_prgname("signalbus guard");
    g_option_context_set_summary(
        context,
        "A hook for Claude Code, Codex and Gemini CLI. It reads the hook's JSON on stdin,\n"
        "and blocks the session if a budget is used up or an alert stops it.");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;
    if (argc > 1 || isatty(STDIN_FILENO))
        return error_set(error, "expected a hook's JSON on stdin; see `signalbus guard --help`");
    options->denies_if_unreachable = g_strcmp0(options->if_unreachable, "deny") == 0;
    if (options->if_unreachable && !options->denies_if_unreachable &&
        !g_str_equal(options->if_unreachable, "allow"))
        return error_set(error, "--if-unreachable: expected allow or deny");
    return true;
}

static bool read_labels(struct asking *asking, GError **error)
{
    const char *text = variable("SIGNALBUS_LABELS");
    g_auto(GStrv) pairs = g_strsplit(text ? text : "", ",", -1);
    g_autoptr(GStrvBuilder) labels = g_strv_builder_new();

    for (char **pair = pairs; *pair; pair++) {
        g_auto(GStrv) halves = g_strsplit(g_strstrip(*pair), "=", 2);

        if (!halves[0])
            continue;
        if (!halves[1] || !g_utf8_validate(*pair, -1, NULL))
            return error_set(error,
                             "SIGNALBUS_LABELS: expected pairs such as team=search,env=prod");
        g_strv_builder_add_many(labels, g_strstrip(halves[0]), g_strstrip(halves[1]), NULL);
    }
    asking->labels = g_strv_builder_end(labels);
    return true;
}

/* The variables are those of the Python client. */
static bool read_settings(struct asking *asking, struct options *options, GError **error)
{
    if (!options->url)
        options->url =
            g_strdup(variable("SIGNALBUS_URL") ? variable("SIGNALBUS_URL") : DEFAULT_URL);
    while (g_str_has_suffix(options->url, "/"))
        *strrchr(options->url, '/') = '\0';
    if (g_str_has_suffix(options->url, "/v1/events"))
        *g_strrstr(options->url, "/v1/events") = '\0';
    *asking = (struct asking){options->url, variable("SIGNALBUS_TOKEN"),
                              variable("SIGNALBUS_CA_FILE"), variable("SIGNALBUS_SERVICE")};
    if (!quantity_parse_ms(options->timeout ? options->timeout : "2s", &asking->timeout_ms) ||
        asking->timeout_ms < 1 || asking->timeout_ms > LONGEST_TIMEOUT_MS)
        return error_set(error, "--timeout: expected a time of up to 1m, such as 500ms");
    return read_labels(asking, error);
}

static bool read_hook(struct hook *hook, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char chunk[BUFSIZ];

    while (!feof(stdin) && !ferror(stdin) && text->len <= LARGEST_INPUT)
        sb_text_add(text, chunk, fread(chunk, 1, sizeof chunk, stdin));
    if (text->len > LARGEST_INPUT)
        return error_set(error, "the hook's input is larger than the limit of 64 MiB");
    return hook_read(hook, sb_text_view(text), error);
}

static void answer(const struct options *options, const struct asking *asking,
                   const struct hook *hook)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    g_autofree char *reason = NULL;
    g_autofree char *text = NULL;

    if (!ask_daemon(asking, hook, &reason, &error) && options->denies_if_unreachable)
        reason = g_strdup(error->message);
    if (reason) {
        text = g_strconcat("Stopped by signalbus: ", reason, NULL);
        hook_write_block(out, hook, text);
    } else if (error) {
        text = g_strconcat("signalbus is not guarding this session: ", error->message, NULL);
        hook_write_warning(out, text);
    }
    fputs(out->str, stdout);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    struct options options = {0};
    struct asking asking = {0};
    struct hook hook = {0};

    setlocale(LC_CTYPE, "C.UTF-8");
    bool ok = parse_options(&options, argc, argv, &error) &&
              read_settings(&asking, &options, &error) && read_hook(&hook, &error);

    if (!ok)
        log_line("guard: %s", error->message);
    else if (hook.can_block)
        answer(&options, &asking, &hook);
    hook_clear(&hook);
    g_strfreev(asking.labels);
    g_free(options.url);
    g_free(options.timeout);
    g_free(options.if_unreachable);
    return !ok;
}
