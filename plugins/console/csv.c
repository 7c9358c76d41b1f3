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

bool csv_write_grouped(struct visit *visit, struct grouping grouping, GError **error)
{
    g_autoptr(GArray) chapters = g_array_new(false, false, sizeof(struct chapter));
    struct chapter chapter = {.table = breakdown_read(visit->reader, grouping, CSV_MOST_ROWS)};

    g_array_append_val(chapters, chapter);
    bool ok =
        write_whole(visit, (struct report){.chapters = chapters}, chapter.table->omitted, error);
    breakdown_free(chapter.table);
    return ok;
}

bool csv_write_steps(struct visit *visit, const struct timeline *timeline, GError **error)
{
    struct listing *steps = listing_of_steps(timeline, visit->page.zone);
    bool ok = write_whole(visit, (struct report){.steps = steps}, timeline->omitted, error);

    listing_free(steps);
    return ok;
}
