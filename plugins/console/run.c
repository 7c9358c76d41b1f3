/* A run: found by its id, or by a start of it. */
#include "visit.h"

#include "common/clock.h"

enum {
    MOST_STEPS = 2000,
    LIVE_SECONDS = 600,
    MOST_LIVE_STEPS = 500, /* A longer page is too heavy to fetch each second. */
};

static struct timeline *find_run(struct visit *visit, struct db *db, size_t limit, GError **error)
{
    const char *id = parameters_get(visit->parameters, "id");

    if (!id) {
        visit_refuse(error, "id: expected a run's id, or its start");
        return NULL;
    }
    visit_begin_reading(visit, db, (struct span){0, INT64_MAX});
    sb_str service = sb_str_of(parameters_find(visit->parameters, "service"));
    struct timeline *timeline = timeline_read(visit->reader, sb_str_of(id), service, limit);

    if (timeline->matches->len > 0)
        return timeline;
    /* A pasted id may bring a space along, and a sub-agent may be of another service. */
    g_autofree char *trimmed = g_strstrip(g_strdup(id));

    if (!service.ptr && g_str_equal(trimmed, id))
        return timeline;
    timeline_free(timeline);
    return timeline_read(visit->reader, sb_str_of(trimmed), (sb_str){0}, limit);
}

static void write_matches(const struct page *page, const GArray *matches)
{
    html_begin_section(page, "Several runs fit", "choose one, or give more of the id");
    sb_text_puts(page->out, "<ul class=alerts>");
    for (guint i = 0; i < matches->len; i++) {
        const struct run_name *run = &g_array_index(matches, struct run_name, i);
        char *address = page->links->to_run(page->data, run->id, run->service);

        markup_begin_link(g_string_append(page->out, "<li>"), address);
        markup_name(page->out, run->id, "run");
        markup_end_link(page->out, address);
        if (run->service.len)
            markup_name(g_string_append(page->out, " <span class=faint>in</span> "), run->service,
                        "service");
    }
    sb_text_puts(page->out, "</ul></section>\n");
}

static void write_found(struct visit *visit, const struct timeline *timeline)
{
    GTimeZone *zone = visit->page.zone;
    g_autofree char *day = period_format(zone, "%F", timeline->last_ns);
    GString *out = visit->page.out;

    visit->is_live = !timeline->has_ended && timeline->steps->len <= MOST_LIVE_STEPS &&
                     clock_wall_ns() - timeline->last_ns < (int64_t)LIVE_SECONDS * NS_PER_SECOND;
    sb_text_puts(out, "<div class=heading><h1>");
    if (timeline->agent.len)
        markup_name(g_string_append(out, "A run of "), timeline->agent, "agent");
    else
        sb_text_puts(out, "A run");
    sb_text_puts(out, visit->is_live ? "</h1><p class=live>running</p>" : "</h1>");
    write_link(g_string_append(out, "<p class=actions>"),
               address_of("spend", NULL, CHANGES("since", day, "until", day)), "Its day", false);
    write_link(out, address_of("run.csv", visit->parameters, NULL), "CSV", false);
    sb_text_puts(out, "</p></div>\n");
    html_run(&visit->page, timeline);
}

static bool write_run(struct visit *visit, struct db *db, GError **error)
{
    struct timeline *timeline = find_run(visit, db, MOST_STEPS, error);

    if (!timeline)
        return false;
    if (timeline->matches->len == 0) {
        visit->status = 404;
        html_empty(&visit->page, "No such run", "No run in the ledger has an id that starts so.");
    } else if (timeline->matches->len > 1) {
        write_matches(&visit->page, timeline->matches);
    } else {
        write_found(visit, timeline);
    }
    timeline_free(timeline);
    return true;
}

static bool write_csv(struct visit *visit, struct db *db, GError **error)
{
    struct timeline *timeline = find_run(visit, db, CSV_MOST_ROWS, error);

    if (!timeline)
        return false;
    bool ok = timeline->matches->len == 1 ? csv_write_steps(visit, timeline, error)
                                          : visit_refuse(error, "id: it does not name one run");
    timeline_free(timeline);
    return ok;
}

const struct view view_run = {"run", "A run", write_run, write_csv};
