#include "render/sheet.h"

#include "render/changes.h"

struct sheet sheet_of_chapter(const struct report *report, const struct chapter *chapter,
                              bool for_people)
{
    const struct breakdown *table = chapter->table;
    const struct comparison *comparison = chapter->comparison;
    struct sheet sheet = {NULL,  table->rows->len, table->omitted,
                          table, &table->rest,     report->total};

    if (!comparison) {
        sheet.columns = for_people ? columns_for_people(table) : columns_for_programs(table);
        return sheet;
    }
    sheet.columns = columns_of_changes(table, for_people);
    sheet.rest = &comparison->rest.now;
    sheet.total = &comparison->total.now;
    return sheet;
}

static bool says_anything(const struct listing *listing, size_t column)
{
    for (size_t row = 0; row < listing_rows(listing); row++) {
        if (listing_row(listing, row)[column].amount || listing_row(listing, row)[column].text.len)
            return true;
    }
    return false;
}

struct sheet sheet_of_listing(const struct listing *listing, bool for_people)
{
    GArray *columns = g_array_new(false, false, sizeof(struct column));

    for (size_t i = 0; i < listing->column_count; i++) {
        struct column column = listing->columns[i];

        column.which = i;
        if (column_is_for(&column, for_people) &&
            (!for_people || !column.is_optional || says_anything(listing, i)))
            g_array_append_val(columns, column);
    }
    return (struct sheet){columns, listing_rows(listing), listing->omitted, .listing = listing};
}

void sheet_clear(struct sheet *sheet)
{
    g_array_unref(sheet->columns);
}

struct value sheet_value(const struct sheet *sheet, size_t row, size_t column)
{
    const struct column *of = column_at(sheet->columns, column);

    if (sheet->listing)
        return listing_row(sheet->listing, row)[of->which];
    if (row < SHEET_REST)
        return column_value(of, sheet->table, breakdown_row(sheet->table, row));
    if (of->type == VALUE_TEXT)
        return (struct value){.is_null = true};
    return column_value(of, sheet->table, row == SHEET_REST ? sheet->rest : sheet->total);
}
