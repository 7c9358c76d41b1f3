#include "render/listing.h"

#include "common/cost_note.h"
#include "render/show.h"

enum {
    NOTE_TEXT,
    NOTE_CALLS,
    NOTE_UNPRICED,
    NOTE_COST,
    NOTE_CURE,
    NOTE_COLUMNS
};

static const struct column note_columns[] = {
    {"cost_note", "Reason", VALUE_TEXT},
    {"calls", "Calls", VALUE_COUNT},
    {"unpriced_calls", "Unpriced", VALUE_COUNT},
    {"cost_usd", "Guessed cost", VALUE_MONEY},
    {"cure", "Cure", VALUE_TEXT},
};

enum {
    CHANGE_MODEL,
    CHANGE_CALLS,
    CHANGE_OLD,
    CHANGE_NEW,
    CHANGE_COLUMNS
};

static const struct column change_columns[] = {
    {"model", "Model", VALUE_TEXT},
    {"calls", "Calls", VALUE_COUNT},
    {"old_cost_usd", "Before", VALUE_MONEY},
    {"new_cost_usd", "After", VALUE_MONEY},
};

struct listing *listing_new(struct listing listing)
{
    listing.values = g_array_new(false, false, sizeof(struct value));
    return g_memdup2(&listing, sizeof listing);
}

void listing_free(struct listing *listing)
{
    g_array_unref(listing->values);
    g_clear_pointer(&listing->text, g_string_chunk_free);
    g_free(listing);
}

static void describe_note(GString *out, const struct value *row)
{
    sb_text_escape(out, row[NOTE_TEXT].text, SB_ESCAPE_LINE);
    sb_text_puts(out, " (");
    show_count_of(out, row[NOTE_CALLS].amount, "call");
    sb_text_puts(out, ", ");
    if (!row[NOTE_COST].is_null) {
        show_exact_money(out, row[NOTE_COST].amount);
        sb_text_puts(out, " guessed");
    }
    if (!row[NOTE_COST].is_null && row[NOTE_UNPRICED].amount) {
        sb_text_puts(out, ", ");
        show_count(out, row[NOTE_UNPRICED].amount);
        sb_text_puts(out, " ");
    }
    if (row[NOTE_UNPRICED].amount)
        sb_text_puts(out, "unpriced");
    g_string_append_printf(out, "). Cure: %s.", row[NOTE_CURE].text.ptr);
}

struct question question_of_notes(size_t limit)
{
    return (struct question){{{{BY_COST_NOTE, "cost_note"}}, 1}, limit};
}

struct listing *listing_of_notes(const struct breakdown *table)
{
    struct listing *listing =
        listing_new((struct listing){"cost_notes", "Why costs are guessed or unpriced",
                                     note_columns, NOTE_COLUMNS, .describe = describe_note});

    for (size_t i = 0; i < table->rows->len; i++) {
        const struct cell *sums = breakdown_row(table, i);
        sb_str note = breakdown_key(table, sums, 0);
        struct value row[NOTE_COLUMNS] = {
            [NOTE_TEXT] = {.text = note},
            [NOTE_CALLS] = column_named("calls", sums),
            [NOTE_UNPRICED] = column_named("unpriced_calls", sums),
            [NOTE_COST] = column_named("cost_usd", sums),
            [NOTE_CURE] = {.text = sb_str_of(cost_note_cure(note))},
        };

        g_array_append_vals(listing->values, row, NOTE_COLUMNS);
    }
    listing->omitted = table->omitted;
    return listing;
}

static sb_total size_of_change(const struct value *row)
{
    sb_total old = row[CHANGE_OLD].amount;
    sb_total new = row[CHANGE_NEW].amount;

    return MAX(old, new) - MIN(old, new);
}

static void describe_change(GString *out, const struct value *row)
{
    show_name(out, row[CHANGE_MODEL].text, "model");
    sb_text_puts(out, ": ");
    show_count_of(out, row[CHANGE_CALLS].amount, "call");
    sb_text_puts(out, ", from ");
    show_exact_money(out, row[CHANGE_OLD].amount);
    sb_text_puts(out, " to ");
    show_exact_money(out, row[CHANGE_NEW].amount);
    sb_text_puts(out, row[CHANGE_NEW].amount < row[CHANGE_OLD].amount ? " (-" : " (+");
    show_exact_money(out, size_of_change(row));
    sb_text_puts(out, ")");
}

static int largest_change_first(const void *first, const void *second)
{
    sb_total a = size_of_change(first);
    sb_total b = size_of_change(second);

    return (a < b) - (a > b);
}

struct listing *listing_of_changes(const struct repricing *work)
{
    struct listing *listing = listing_new((struct listing){
        "changes", work->is_dry_run ? "Costs that would change" : "Costs that changed",
        change_columns, CHANGE_COLUMNS, .describe = describe_change});
    size_t count = sum_table_count(work->changes);

    for (size_t i = 0; i < count; i++) {
        const struct cost_change *change = sum_table_row(work->changes, i);
        sb_str model = sum_table_key(work->changes, i);
        struct value row[CHANGE_COLUMNS] = {
            [CHANGE_MODEL] = {model.len == 0, .text = model},
            [CHANGE_CALLS] = {.amount = change->calls},
            [CHANGE_OLD] = {.amount = change->old_picousd},
            [CHANGE_NEW] = {.amount = change->new_picousd},
        };

        g_array_append_vals(listing->values, row, CHANGE_COLUMNS);
    }
    if (count > 0)
        qsort(listing->values->data, count, CHANGE_COLUMNS * sizeof(struct value),
              largest_change_first);
    return listing;
}

void listing_describe(GString *out, const struct listing *listing)
{
    if (listing_rows(listing) == 0)
        return;
    g_string_append_printf(out, "%s\n", listing->title);
    for (size_t i = 0; i < listing_rows(listing); i++) {
        sb_text_puts(out, "- ");
        listing->describe(out, listing_row(listing, i));
        sb_text_puts(out, "\n");
    }
    show_omitted(out, listing->omitted);
}
