#include "common/suggest.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

enum {
    LONGEST_COMPARED = 64
};

/* Counts insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *first, const char *second)
{
    g_autofree char *a = g_ascii_strdown(first, (gssize)strnlen(first, LONGEST_COMPARED));
    g_autofree char *b = g_ascii_strdown(second, (gssize)strnlen(second, LONGEST_COMPARED));
    size_t rows = strlen(a);
    size_t columns = strlen(b);
    int cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {0};

    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            int best = (int)(i + j);

            if (i > 0 && j > 0)
                best = MIN(cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]),
                           MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return (size_t)cost[rows][columns];
}

const char *suggest_nearest(const char *word, const char *const *names, size_t *distance)
{
    const char *nearest = NULL;
    size_t least = SIZE_MAX;

    for (; *names; names++) {
        size_t edits = edit_distance(word, *names);

        if (edits < least) {
            least = edits;
            nearest = *names;
        }
    }
    if (distance)
        *distance = least;
    return nearest;
}

char *suggest_advice(const char *word, const char *const *names)
{
    const char *nearest = suggest_nearest(word, names, NULL);
    g_autofree char *all = g_strjoinv(", ", (char **)names);

    if (!nearest)
        return g_strdup("there are none");
    return g_strdup_printf("did you mean \"%s\"? Valid: %s", nearest, all);
}
