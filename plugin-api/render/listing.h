/* A short table whose rows are not sums of entries by a grouping. Each format shows it. */
#ifndef RENDER_LISTING_H
#define RENDER_LISTING_H

#include "ledger/reprice.h"
#include "render/columns.h"

struct listing {
    const char *name; /* For programs. */
    const char *title;
    const struct column *columns; /* Of these, `get`, `which` and `subject` are not set. */
    size_t column_count;
    GArray *values; /* Of struct value, row by row. Their text is borrowed. */
    size_t omitted;
    /* Appends a row as a line for people, without a newline. */
    void (*describe)(GString *out, const struct value *row);
    GStringChunk *text; /* What is not borrowed. May be NULL. */
};

/* One with no rows yet. */
struct listing *listing_new(struct listing listing);

/* Why costs are guessed or unpriced, and the cures: the question for the dearest `limit` reasons,
 * and the listing of its answer, which lives no longer than the reader. */
struct question question_of_notes(size_t limit);
struct listing *listing_of_notes(const struct breakdown *table);

/* What pricing again changed, by model. It lives no longer than `work`. */
struct listing *listing_of_changes(const struct repricing *work);

void listing_free(struct listing *listing);

static inline size_t listing_rows(const struct listing *listing)
{
    return listing->column_count > 0 ? listing->values->len / listing->column_count : 0;
}

static inline const struct value *listing_row(const struct listing *listing, size_t index)
{
    return &g_array_index(listing->values, struct value, index * listing->column_count);
}

/* The title, and each row on a line of its own. Nothing if it has no rows. */
void listing_describe(GString *out, const struct listing *listing);

#endif
