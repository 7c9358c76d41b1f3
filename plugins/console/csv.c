#include "visit.h"

#include "render/steps.h"

static bool write_whole(struct visit *visit, struct report report, size_t omitted, GError **error)
{
    if (omitted)
        return visit_refuse(error, "that CSV would have over 100,000 rows; signalbus report "
                                   "--format csv has no limit");
    report_write_csv(&report, visit->page.out);
    return true;
}

static bool write_chapter(struct visit *visit, struct chapter chapter, GError **error)
{
    g_autoptr(GArray) chapters = g_array_new(false, false, sizeof(struct chapter));

    g_array_append_val(chapters, chapter);
    return write_whole(visit, (struct report){.chapters = chapters}, chapter.table->omitted, error);
}

bool csv_write_grouped(struct visit *visit, struct grouping grouping, GError **error)
{
    struct breakdown *table = breakdown_read(visit->reader, grouping, CSV_MOST_ROWS);
    bool ok = write_chapter(visit, (struct chapter){.table = table}, error);

    breakdown_free(table);
    return ok;
}

bool csv_write_changes(struct visit *visit, struct grouping grouping, struct span earlier,
                       GError **error)
{
    struct comparison *comparison =
        comparison_read(visit->reader, earlier, grouping, CSV_MOST_ROWS);
    struct chapter chapter = {.table = comparison->table, .comparison = comparison};
    bool ok = write_chapter(visit, chapter, error);

    comparison_free(comparison);
    return ok;
}

bool csv_write_steps(struct visit *visit, const struct timeline *timeline, GError **error)
{
    struct listing *steps = listing_of_steps(timeline, visit->page.zone);
    bool ok = write_whole(visit, (struct report){.steps = steps}, timeline->omitted, error);

    listing_free(steps);
    return ok;
}
