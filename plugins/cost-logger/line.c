#include "line.h"

#include "common/amendment.h"

#include <stdbool.h>

static bool is_plain(sb_str name)
{
    for (size_t i = 0; i < name.len; i++) {
        const unsigned char *at = (const unsigned char *)name.ptr + i;

        if (*at == ' ' || *at == '"' || *at == '\\' || *at == '$' || *at == '=' ||
            sb_control_at(at, name.len - i) >= 0)
            return false;
    }
    return true;
}

void line_name(GString *out, sb_str name)
{
    if (name.len == 0)
        sb_text_puts(out, "-");
    else if (is_plain(name))
        sb_text_add(out, name.ptr, name.len);
    else
        sb_text_quote(out, name);
}

static inline void add_count(GString *out, const char *label, int64_t count)
{
    sb_text_puts(out, label);
    sb_text_uint(out, (uint64_t)count);
}

static void add_tokens(GString *out, const sb_model_call_complete *call)
{
    if (call->usage) {
        add_count(out, " in=", call->usage->input_tokens);
        add_count(out, " cache_read=", call->usage->cache_read_tokens);
        add_count(out, " cache_write=", call->usage->cache_write_tokens);
        add_count(out, " out=", call->usage->output_tokens);
    } else if (call->total_tokens) {
        add_count(out, " tokens=", call->total_tokens);
    } else {
        sb_text_puts(out, " tokens=unknown");
    }
}

/* All of a line between its time and its end. */
static inline void add_call(GString *out, const sb_model_call_complete *call)
{
    line_name(out, call->agent_name);
    sb_text_puts(out, " ");
    line_name(out, call->model);
    add_tokens(out, call);
    if (call->cost_source == SB_COST_UNPRICED) {
        sb_text_puts(out, " unpriced");
        return;
    }
    sb_text_puts(out, " $");
    sb_text_usd(out, (uint64_t)call->cost_picousd, COST_DECIMALS);
    if (call->cost_source == SB_COST_GUESSED)
        sb_text_puts(out, " guessed");
}

void line_text(GString *out, const sb_model_call_complete *call)
{
    sb_text_time(out, call->base.ts_ns);
    sb_text_puts(out, " ");
    add_call(out, call);
    sb_text_puts(out, "\n");
}

/* Free it. */
static GString *describe(const sb_model_call_complete *call)
{
    GString *text = g_string_new(NULL);

    if (call)
        add_call(text, call);
    else
        sb_text_puts(text, "not counted");
    return text;
}

void line_amendment(GString *out, const sb_amendment *amendment)
{
    const sb_model_call_complete *was = (const void *)amendment->was;
    const sb_model_call_complete *now = (const void *)amendment->now;
    g_autoptr(GString) old = describe(was);
    g_autoptr(GString) new = describe(now);
    int64_t change = (now ? now->cost_picousd : 0) - (was ? was->cost_picousd : 0);

    if (g_string_equal(old, new))
        return;
    sb_text_time(out, amended_event(amendment)->ts_ns);
    /* No name can pass for this word, since one with = or $ is quoted. */
    sb_text_puts(out, change < 0 ? " amended=-$" : " amended=+$");
    sb_text_usd(out, (uint64_t)ABS(change), COST_DECIMALS);
    g_string_append_printf(out, " was %s, now %s\n", old->str, new->str);
}
