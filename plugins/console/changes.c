/* What changed: against the period before if that is asked for, and for a day against its usual. */
#include "visit.h"

#include "common/clock.h"

enum {
    MOST_CHANGES = 6,
    USUAL_DAYS = 7,
};

struct day {
    struct span span;
    sb_total spend;
};

struct span changes_asked_for(const struct visit *visit)
{
    const struct ledger_reader *reader = visit->reader;
    /* A month so far stands beside as much of the last. */
    struct span past = {reader->span.from_ns, MIN(reader->span.to_ns, clock_wall_ns())};

    if (!parameters_get(visit->parameters, "compare") || past.from_ns <= 0 ||
        past.from_ns >= past.to_ns)
        return (struct span){0};
    return comparison_span_before(reader->zone, past);
}

/* Those before the reader's day, the latest first. The ledger's first day is seldom whole, so it
 * counts only if there is no other. Beside today, each ends at the present time of day. */
static unsigned list_days_before(const struct ledger_reader *reader, struct day days[USUAL_DAYS])
{
    int64_t first_ns = ledger_first_time(reader);
    int64_t now_ns = clock_wall_ns();
    struct span day = reader->span;
    unsigned count = 0;

    while (count < USUAL_DAYS && day.from_ns > first_ns) {
        day = period_at(reader->zone, UNIT_DAY, day.from_ns - 1);
        if (count > 0 && day.from_ns <= first_ns)
            break;
        if (now_ns < reader->span.to_ns)
            day.to_ns = MIN(day.to_ns, day.from_ns + now_ns - reader->span.from_ns);
        days[count++] = (struct day){day};
    }
    return count;
}

static int cheapest_first(const void *first, const void *second)
{
    const struct day *a = first;
    const struct day *b = second;

    if (a->spend != b->spend)
        return a->spend < b->spend ? -1 : 1;
    return a->span.from_ns < b->span.from_ns ? -1 : 1;
}

/* The median, since one spike would lift a mean and hide the next for a week. */
static bool find_usual_day(struct visit *visit, struct baseline *baseline, GError **error)
{
    struct span asked = visit->reader->span;
    struct day days[USUAL_DAYS];
    unsigned count = list_days_before(visit->reader, days);

    if (count == 0)
        return true;
    for (unsigned i = 0; i < count; i++) {
        if (!visit_read_other(visit, days[i].span, error))
            return false;
        struct cell total = visit_read_total(visit);

        days[i].spend = cell_spend(&total);
    }
    qsort(days, count, sizeof *days, cheapest_first);
    *baseline = (struct baseline){days[(count - 1) / 2].span, count};
    return visit_read_other(visit, asked, error);
}

bool changes_find_baseline(struct visit *visit, struct baseline *baseline, GError **error)
{
    *baseline = (struct baseline){changes_asked_for(visit)};
    if (baseline->span.from_ns < baseline->span.to_ns || !visit_spans_one(visit, UNIT_DAY) ||
        visit->reader->span.from_ns >= clock_wall_ns())
        return true;
    return find_usual_day(visit, baseline, error);
}

/* The dearest run of the row that explains most of the change; NULL if no filter can say so. */
static struct breakdown *read_suspects(const struct visit *visit,
                                       const struct comparison *comparison)
{
    const struct breakdown *table = comparison->table;
    g_autoptr(GArray) narrowed = parameters_copy(visit->parameters);

    narrow_to_name(narrowed, table->grouping.by[0].name,
                   breakdown_key(table, breakdown_row(table, 0), 0));
    g_autofree char *text = parameters_filter(narrowed);
    struct ledger_filter *filter = ledger_filter_new(visit->host, text, NULL);

    if (!filter)
        return NULL;
    return visit_read_filtered(visit, (struct question){grouping_of("run"), 1}, filter);
}

static void write_suspect(const struct visit *visit, const struct comparison *comparison)
{
    const struct page *page = &visit->page;
    struct breakdown *runs = read_suspects(visit, comparison);

    if (runs && runs->rows->len && breakdown_row(runs, 0)->key.run.len) {
        sb_text_puts(page->out, "<br>Its dearest run is <b class=suspect>");
        html_row_name(page, runs, breakdown_row(runs, 0));
        markup_run_spend(g_string_append(page->out, "</b>, at "), breakdown_row(runs, 0));
        sb_text_puts(page->out, ".");
    }
    g_clear_pointer(&runs, breakdown_free);
}

/* Free it. */
static char *describe(const struct visit *visit, struct baseline baseline)
{
    GTimeZone *zone = visit->page.zone;
    g_autofree char *from =
        period_format(zone, baseline.days ? "%a %b %-d" : "%F %H:%M", baseline.span.from_ns);
    g_autofree char *to = period_format(zone, "%F %H:%M", baseline.span.to_ns - 1);
    GString *text = g_string_new(NULL);

    g_string_printf(text, "against %s", from);
    if (baseline.days == 0)
        g_string_append_printf(text, " to %s", to);
    else if (visit->reader->span.to_ns > clock_wall_ns())
        sb_text_puts(text, " up to this time of day");
    if (baseline.days > 1)
        g_string_append_printf(text, ", the median of the %u days before", baseline.days);
    return g_string_free(text, false);
}

void changes_write(const struct visit *visit, struct baseline baseline, struct by by)
{
    const struct page *page = &visit->page;

    if (baseline.span.from_ns >= baseline.span.to_ns)
        return;
    struct comparison *comparison =
        comparison_read(visit->reader, baseline.span, (struct grouping){{by}, 1}, MOST_CHANGES);
    g_autofree char *remark = describe(visit, baseline);
    int64_t first_ns = ledger_first_time(visit->reader);

    html_begin_section(page, "What changed", remark);
    sb_text_puts(page->out, "<p class=verdict>");
    html_change_in_words(page, comparison, baseline.days ? "usual" : "in the period before");
    if (visit_spans_one(visit, UNIT_DAY) && comparison->rows->len &&
        change_in_spend(&comparison->total) > 0)
        write_suspect(visit, comparison);
    sb_text_puts(page->out, "</p>");
    html_changes(page, comparison, baseline.days ? "Usual" : "Before");
    if (period_at(page->zone, UNIT_DAY, first_ns).from_ns > baseline.span.from_ns)
        sb_text_puts(
            page->out,
            "<p class=note>The ledger does not reach back over all of the period before.</p>");
    sb_text_puts(page->out, "</section>\n");
    comparison_free(comparison);
}
