#include "words.h"

#include <signalbus/cut.h>

enum {
    LONGEST_NAME = 200,
    LONGEST_MESSAGE = 2000,
};

static void say_cut(GString *out, const char *before, sb_str text, size_t most)
{
    sb_str start = sb_str_cut(text, most);

    sb_text_puts(out, before);
    sb_text_escape(out, start, SB_ESCAPE_LINE);
    sb_text_puts(out, start.len < text.len ? "…" : "");
}

/* Says nothing, not even `before`, of an empty name. */
static void say(GString *out, const char *before, sb_str name)
{
    if (name.len)
        say_cut(out, before, name, LONGEST_NAME);
}

static void say_duration(GString *out, const char *before, double ms)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];

    if (ms >= 1000)
        g_string_append_printf(out, "%s%s s", before,
                               g_ascii_formatd(digits, sizeof digits, "%.1f", ms / 1000));
    else if (ms >= 0.5)
        g_string_append_printf(out, "%s%.0f ms", before, ms);
}

/* To the cent from a dollar up, and never so short that it reads as nothing. */
static void say_cost(GString *out, int64_t picousd, int64_t source)
{
    const int64_t dollar = SB_PICO_PER_USD;
    uint64_t unit = picousd >= dollar          ? dollar / 100
                    : picousd >= dollar / 1000 ? dollar / 10000
                                               : 1;

    if (source == SB_COST_UNPRICED) {
        sb_text_puts(out, " has no known cost");
        return;
    }
    sb_text_puts(out, source == SB_COST_GUESSED ? " cost about $" : " cost $");
    sb_text_usd(out, ((uint64_t)picousd + unit / 2) / unit * unit, 2);
}

static void say_call(GString *out, sb_str agent, sb_str model)
{
    sb_text_puts(out, "A model call");
    say(out, " by ", agent);
    say(out, " to ", model);
}

static void say_tool(GString *out, sb_str name)
{
    sb_text_puts(out, "Tool");
    say(out, " ", name);
}

static void say_run(GString *out, const sb_agent_run_complete *run)
{
    sb_text_puts(out, "A run");
    say(out, " of ", run->agent_name);
    say_cost(out, run->total_cost_picousd, run->cost_source);
    if (run->turns > 0)
        g_string_append_printf(out, " in %" G_GINT64_FORMAT " turn%s", run->turns,
                               run->turns == 1 ? "" : "s");
    if (!sb_str_equal(run->stop_reason, sb_str_of("unknown")))
        say(out, " and ended with ", run->stop_reason);
}

/* Returns the run that the event belongs to. */
static sb_str say_what_happened(GString *out, const sb_event *event)
{
    const sb_model_call_started *started = (const void *)event;
    const sb_model_call_complete *call = (const void *)event;
    const sb_model_call_failed *failed = (const void *)event;
    const sb_tool_call_started *tool_started = (const void *)event;
    const sb_tool_call_complete *tool = (const void *)event;
    const sb_agent_run_complete *run = (const void *)event;

    switch (event->kind) {
    case SB_KIND_MODEL_CALL_STARTED:
        say_call(out, started->agent_name, started->model);
        sb_text_puts(out, " started");
        return started->agent_id;
    case SB_KIND_MODEL_CALL_COMPLETE:
        say_call(out, call->agent_name, call->model);
        say_cost(out, call->cost_picousd, call->cost_source);
        say_duration(out, " and took ", call->duration_ms);
        return call->agent_id;
    case SB_KIND_MODEL_CALL_FAILED:
        say_call(out, failed->agent_name, failed->model);
        sb_text_puts(out, " failed");
        say_duration(out, " after ", failed->duration_ms);
        return failed->agent_id;
    case SB_KIND_TOOL_CALL_STARTED:
        say_tool(out, tool_started->tool_name);
        sb_text_puts(out, " started");
        return tool_started->agent_id;
    case SB_KIND_TOOL_CALL_COMPLETE:
        say_tool(out, tool->tool_name);
        sb_text_puts(out, tool->success ? " succeeded" : " failed");
        say_duration(out, " after ", tool->duration_ms);
        return tool->agent_id;
    case SB_KIND_AGENT_RUN_COMPLETE:
        say_run(out, run);
        return run->agent_id;
    default:
        say(out, "", event->type);
        if (event->kind == SB_KIND_CUSTOM && event->extra.len > 2)
            say_cut(out, " ", event->extra, LONGEST_MESSAGE);
        return (sb_str){0};
    }
}

static void say_lines(GString *out, sb_str text)
{
    for (const char *end; (end = memchr(text.ptr, '\n', text.len));) {
        size_t len = (size_t)(end - text.ptr);

        sb_text_escape(out, (sb_str){text.ptr, len}, SB_ESCAPE_LINE);
        sb_text_puts(out, "\n");
        text = (sb_str){end + 1, text.len - len - 1};
    }
    sb_text_escape(out, text, SB_ESCAPE_LINE);
}

void words_describe(GString *out, const sb_event *event, sb_value message, bool is_alone)
{
    if (event->kind == SB_KIND_CUSTOM && message.kind == SB_VALUE_TEXT && message.text.len) {
        bool is_digest = sb_str_equal(event->type, sb_str_of("SpendDigest"));

        if (is_digest && is_alone && message.text.len <= LONGEST_MESSAGE)
            say_lines(out, message.text);
        else
            say_cut(out, "", message.text, LONGEST_MESSAGE);
        return;
    }
    sb_str run = say_what_happened(out, event);
    say(out, " (run ", run);
    say(out, run.len ? ", service " : " (service ", event->service);
    sb_text_puts(out, run.len || event->service.len ? ")." : ".");
}
