#include "cli/progress.h"

#include "base/log.h"
#include "common/clock.h"

#include <signalbus/text.h>
#include <stdio.h>
#include <unistd.h>

enum {
    FIRST_DRAW_MS = 200,
    REDRAW_MS = 100,
    BAR_WIDTH = 24
};

struct progress_bar progress_bar_new(bool plugins_use_stdout)
{
    int64_t now_ms = clock_ms();
    bool shared = plugins_use_stdout && isatty(STDOUT_FILENO);

    return (struct progress_bar){isatty(STDERR_FILENO) && !shared, false, now_ms + FIRST_DRAW_MS};
}

void progress_bar_update(struct progress_bar *bar, const char *name, uint64_t done, uint64_t total)
{
    if (!bar->enabled || clock_ms() < bar->next_ms)
        return;
    double share = (double)done / (double)total;
    g_autofree char *filled = g_strnfill((gsize)(share * BAR_WIDTH), '#');
    g_autofree char *base = g_filename_display_basename(name);
    g_autofree char *start = g_utf8_substring(base, 0, MIN(g_utf8_strlen(base, -1), 24));
    g_autoptr(GString) label = g_string_new(NULL);

    sb_text_escape(label, sb_str_of(start), SB_ESCAPE_LINE);
    log_set_erase(bar->shown = true);
    g_autofree char *size = g_format_size(total);
    fprintf(stderr, "\r%s [%-*s] %3.0f%% of %s\033[K", label->str, BAR_WIDTH, filled, share * 100,
            size);
    bar->next_ms = clock_ms() + REDRAW_MS;
}

void progress_bar_erase(struct progress_bar *bar)
{
    if (bar->shown)
        fputs("\r\033[K", stderr);
    log_set_erase(bar->shown = false);
}
