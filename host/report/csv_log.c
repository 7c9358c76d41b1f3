#include "base/log.h"
#include "report/formats.h"

static void log_listing(const struct listing *listing)
{
    g_autoptr(GString) text = g_string_new(NULL);

    listing_describe(text, listing);
    g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);
    for (char **line = lines; *line && **line; line++)
        log_line("%s", *line);
}

void report_write_csv_and_log(struct report *report, GString *out)
{
    report_write_csv(report, out);
    for (guint i = 0; i < report->listings->len; i++)
        log_listing(report->listings->pdata[i]);
    for (guint i = 0; i < report->notes->len; i++)
        log_line("%s", (char *)report->notes->pdata[i]);
}
