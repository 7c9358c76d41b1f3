/* A signalbus plugin: it writes a line for each model call that costs more than
 * a limit. include/signalbus/host.h lists all that the host can do for it. */
#include <signalbus/plugin.h>
#include <stdlib.h>

/* The host checks these keys in the INI file before any callback runs. */
static const sb_option options[] = {
    {.name = "over", .type = SB_OPT_MONEY, .fallback = "0.01", .help = "The limit, in dollars."},
    {.name = "file", .type = SB_OPT_PATH, .fallback = "-", .help = "Where lines are appended."},
    {0},
};

struct state {
    int64_t over_picousd;
    sb_file *file;
    const sb_template *line;
};

static sb_status report_if_dear(const sb_host *host, const sb_event *event, void *user)
{
    const sb_model_call_complete *call = (const void *)event;
    const struct state *state = user;

    if (call->cost_picousd > state->over_picousd) {
        /* Escaping keeps a newline in a model's name from forging a line. */
        sb_str line = host->render(host, state->line, event, SB_ESCAPE_LINE);

        host->write(host, state->file, line.ptr, line.len);
    }
    return SB_OK;
}

static sb_status init(const sb_host *host, void **user)
{
    struct state state = {
        .over_picousd = host->option(host, "over").integer,
        .file = host->open_file(host, host->option(host, "file").text.ptr),
        .line = host->template_new(host, "{agent_name} spent ${cost_usd} on {model}\n"),
    };

    if (!state.file || !state.line || !(*user = malloc(sizeof state)))
        return SB_FAIL;
    *(struct state *)*user = state;
    return host->on(host, SB_MODEL_CALL_COMPLETE, report_if_dear, *user);
}

static sb_status fini(const sb_host *host, void *user, int32_t finished)
{
    free(user);
    return SB_OK;
}

SB_PLUGIN(.name = "@NAME@", .help = "Reports dear model calls.", .options = options, .init = init,
          .fini = fini);
