/* One run: its totals, how its cost grew, and each step. */
#include "ledger/members.h"
#include "render/charts.h"

enum {
    NOTABLE_REPEATS = 5, /* Calls of one tool in a row. */
    DEEPEST_INDENT = 4,
};

static int64_t length_ns(const struct timeline *timeline)
{
    return MAX(timeline->last_ns - timeline->started_ns, 1);
}

/* Where a time lies in the run, in percent. */
static double position_of(const struct timeline *timeline, int64_t ts_ns)
{
    return percent_of((sb_total)CLAMP(ts_ns - timeline->started_ns, 0, length_ns(timeline)),
                      (sb_total)length_ns(timeline));
}

static void write_run_link(const struct page *page, sb_str id, sb_str service, sb_str name)
{
    char *address = page->links ? page->links->to_run(page->data, id, service) : NULL;

    markup_begin_link(page->out, address);
    markup_name(page->out, name, "run");
    markup_end_link(page->out, address);
}

static void write_fact(GString *out, sb_str name, sb_str value)
{
    if (value.len == 0)
        return;
    markup_name(g_string_append(out, "<li><span class=faint>"), name, "name");
    markup_name(g_string_append(out, "</span> "), value, "value");
}

static void write_facts(const struct page *page, const struct timeline *timeline)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) value = g_string_new(NULL);
    GString *out = page->out;

    sb_text_puts(out, "<ul class=chips>");
    write_fact(out, sb_str_of("run"), timeline->id);
    write_fact(out, sb_str_of("agent"), timeline->agent);
    write_fact(out, sb_str_of("service"), timeline->service);
    for (sb_str rest = timeline->labels; members_next(&rest, name, value);)
        write_fact(out, sb_text_view(name), sb_text_view(value));
    if (timeline->parent.len) {
        sb_text_puts(out, "<li><span class=faint>started by</span> ");
        write_run_link(page, timeline->parent, timeline->service, timeline->parent);
    }
    sb_text_puts(out, "</ul>\n");
}

static void write_figures(const struct page *page, const struct timeline *timeline)
{
    const sb_total *sums = timeline->total.sums;
    struct cell calls = timeline->total;
    GString *out = page->out;

    html_begin_figures(page, "Cost");
    markup_run_spend(out, &timeline->total);
    html_detail(page, "");
    calls.sums[SUM_STATED_COST] = 0;
    markup_doubts(out, calls.sums);
    if (sums[SUM_STATED_COST]) {
        html_detail(page, "Stated with no calls: ");
        markup_money(out, sums[SUM_STATED_COST], rounded_alone(sums[SUM_STATED_COST]));
    }
    if (timeline->sub_agents) {
        html_detail(page, "Without its ");
        show_count_of(out, timeline->sub_agents, "sub-agent");
        markup_run_spend(g_string_append(out, ": "), &timeline->own);
    }
    html_next_figure(page, timeline->has_ended ? "Took" : "No end recorded, after");
    markup_elapsed(out, timeline->last_ns - timeline->started_ns);
    html_detail(page, "From ");
    markup_time(out, page->zone, "%a %F %H:%M", timeline->started_ns);
    html_next_figure(page, "Model calls");
    show_count(out, sums[SUM_CALLS]);
    html_count_detail(page, "Failed: ", sums[SUM_FAILED_CALLS]);
    html_next_figure(page, "Tool calls");
    show_count(out, sums[SUM_TOOL_CALLS]);
    html_count_detail(page, "Failed: ", sums[SUM_TOOL_FAILURES]);
    html_end_figures(page);
}

static void write_longest_repeat(GString *out, const struct timeline *timeline)
{
    const struct step *longest = NULL;

    for (size_t i = 0; i < timeline->steps->len; i++) {
        const struct step *step = timeline_step(timeline, i);

        if (step->repeats + 1 >= NOTABLE_REPEATS && (!longest || step->repeats > longest->repeats))
            longest = step;
    }
    if (!longest)
        return;
    markup_name(g_string_append(out, "<div class=note><p>It called <b>"), longest->name, "tool");
    show_count(g_string_append(out, "</b> "), longest->repeats + 1);
    sb_text_puts(out, " times with no other tool between.</p></div>\n");
}

static void write_growth(const struct page *page, const struct timeline *timeline)
{
    const struct step *last = timeline_step(timeline, timeline->steps->len - 1);
    GString *out = page->out;

    html_begin_section(page, "Cost so far",
                       last->is_running_sure ? NULL : "partly guessed or unpriced");
    sb_total top = chart_begin_plot(out, last->running);
    sb_text_puts(out, "<div class=\"stacks growth\"><svg viewBox=\"0 0 100 100\" aria-hidden=true "
                      "preserveAspectRatio=none><path d=\"M0 100");
    for (size_t i = 0; i < timeline->steps->len; i++) {
        const struct step *step = timeline_step(timeline, i);

        g_string_append_printf(out, "H%.2fV%.2f", position_of(timeline, step->ts_ns),
                               100 - percent_of(step->running, top));
    }
    markup_time(g_string_append(out, "V100\"/></svg><time>"), page->zone, "%T",
                timeline->started_ns);
    markup_time(g_string_append(out, "</time><time>"), page->zone, "%T", timeline->last_ns);
    sb_text_puts(out, "</time></div></div></section>\n");
}

static const char *class_of(const struct step *step)
{
    if (step->has_failed)
        return "rise";
    if (step->kind == ENTRY_RUN)
        return "c6";
    return step->kind == ENTRY_TOOL ? "c1" : "c0";
}

static void write_step_name(const struct page *page, const struct timeline *timeline,
                            const struct step *step)
{
    GString *out = page->out;

    g_string_append_printf(out,
                           "<td class=name style=\"padding-left:%uem\"><i class=\"dot %s\"></i>",
                           MIN(step->depth, DEEPEST_INDENT), class_of(step));
    if (step->kind == ENTRY_RUN)
        sb_text_puts(out, step->depth ? "Sub-agent ended" : "Ended");
    else
        markup_name(out, step->name, step->kind == ENTRY_TOOL ? "tool" : "model");
    if (step->kind == ENTRY_RUN && step->stop_reason.len &&
        !sb_str_equal(step->stop_reason, sb_str_of("unknown")))
        markup_name(g_string_append(out, ": "), step->stop_reason, "reason");
    if (step->has_failed)
        sb_text_puts(out, " <span class=\"tag bad\">failed</span>");
    if (step->repeats)
        g_string_append_printf(out, " <span class=tag>%u in a row</span>", step->repeats + 1);
    if (step->depth) {
        sb_text_puts(out, " <span class=faint>in</span> ");
        write_run_link(page, step->run, timeline->service,
                       step->agent.len ? step->agent : step->run);
    }
}

static void write_step_cost(GString *out, const struct step *step)
{
    sb_text_puts(out, "<td class=amount>");
    if (step->sums[SUM_CALLS])
        markup_cost(out, step->sums, rounded_alone(step->sums[SUM_COST]));
    if (step->sums[SUM_STATED_COST])
        markup_doubts(out, step->sums);
    if (step->sums[SUM_CALLS] && step->cost_note.len) {
        markup_prose(g_string_append(out, "<small class=doubt>"), step->cost_note);
        sb_text_puts(out, "</small>");
    }
}

static void write_step(const struct page *page, const struct timeline *timeline,
                       const struct step *step, const struct cell *so_far)
{
    int64_t lasted_us = MIN(step->duration_us, length_ns(timeline) / 1000);
    double start = position_of(timeline, step->ts_ns - lasted_us * 1000);
    GString *out = page->out;

    sb_text_puts(out, "<tr>");
    write_step_name(page, timeline, step);
    write_step_cost(out, step);
    html_cell(page, "So far", !step->sums[SUM_CALLS]);
    markup_run_spend(out, so_far);
    g_string_append_printf(out,
                           "<td class=graph><div class=lane>"
                           "<i class=%s style=\"left:%.2f%%;width:%.2f%%\"></i></div>",
                           class_of(step), start, position_of(timeline, step->ts_ns) - start);
    html_cell(page, "Ended", false);
    markup_time(out, page->zone, "%T", step->ts_ns);
    html_cell(page, "Took", !step->duration_us);
    markup_value(out, &(struct column){"duration", .type = VALUE_DURATION},
                 (struct value){!step->duration_us, (sb_total)step->duration_us});
    html_cell(page, "Tokens", !step->sums[SUM_TOKENS]);
    show_amount(out, VALUE_COUNT, (struct value){!step->sums[SUM_TOKENS], step->sums[SUM_TOKENS]},
                0);
    sb_text_puts(out, "\n");
}

void html_run(const struct page *page, const struct timeline *timeline)
{
    struct cell so_far = {0};

    write_facts(page, timeline);
    write_figures(page, timeline);
    write_longest_repeat(page->out, timeline);
    if (timeline->steps->len > 1 && timeline->total.sums[SUM_COST])
        write_growth(page, timeline);
    html_begin_section(page, "Timeline", NULL);
    html_begin_table(
        page, (const char *[]){"<Step", "Cost", "So far", "<", "Ended", "Took", "Tokens", NULL});
    for (size_t i = 0; i < timeline->steps->len; i++) {
        const struct step *step = timeline_step(timeline, i);

        for (int sum = 0; sum < SUMS; sum++)
            so_far.sums[sum] += step->sums[sum];
        write_step(page, timeline, step, &so_far);
        if (page->report)
            report_drain(page->report, page->out);
    }
    html_end_table(page, timeline->omitted);
    sb_text_puts(page->out, "</section>\n");
}
