#include "report/grid.h"

#include "render/show.h"

#define HEADINGS (SHEET_REST - 1)

/* Cells are formatted and measured first, and then printed. */
struct layout {
    const struct report *report;
    const struct sheet *sheet;
    bool with_total;
    size_t *widths;
    int decimals;
    GString *cell;
    GString *texts;   /* Those of all cells, each with a NUL. */
    const char *next; /* The one to print. */
    GString *out;
};

static size_t terminal_width(const char *text)
{
    size_t width = 0;

    while (text[width] && (guchar)text[width] < 0x80)
        width++;
    for (text += width; *text; text = g_utf8_next_char(text)) {
        gunichar point = g_utf8_get_char(text);

        width += point < 0x80 ? 1 : g_unichar_iszerowidth(point) ? 0 : 1 + g_unichar_iswide(point);
    }
    return width;
}

void grid_show_value(GString *out, const struct column *column, struct value value, int decimals)
{
    if (value.is_partial && !value.is_null)
        sb_text_puts(out, ">");
    if (value.is_guessed && !value.is_null)
        sb_text_puts(out, "~");
    show_value(out, column, value, decimals);
}

static bool is_partial_period(const struct sheet *sheet, size_t row, size_t column)
{
    const struct breakdown *table = sheet->table;

    return table && column < table->grouping.count &&
           table->grouping.by[column].dimension <= BY_MONTH &&
           breakdown_is_partial(table, breakdown_row(table, row));
}

static const char *format_cell(const struct layout *layout, size_t row, size_t index)
{
    const struct sheet *sheet = layout->sheet;
    const struct column *column = column_at(sheet->columns, index);
    GString *cell = g_string_truncate(layout->cell, 0);

    if (row == HEADINGS) {
        show_name(cell, sb_str_of(column->heading), NULL);
        return g_string_ascii_up(cell)->str;
    }
    if (row >= SHEET_REST && column->type == VALUE_TEXT)
        return index > 0 ? "" : row == SHEET_REST ? "The rest" : "Total";
    struct value value = sheet_value(sheet, row, index);
    if (sheet->listing && value.is_null && !value.is_partial)
        return "";
    grid_show_value(cell, column, value, layout->decimals);
    if (is_partial_period(sheet, row, index))
        sb_text_puts(cell, " (partial)");
    return cell->str;
}

static void find_decimals(struct layout *layout, size_t row)
{
    for (size_t i = 0; row != HEADINGS && i < layout->sheet->columns->len; i++) {
        enum value_type type = column_at(layout->sheet->columns, i)->type;

        if (type == VALUE_MONEY || type == VALUE_CHANGE) {
            int decimals = decimals_exact(sheet_value(layout->sheet, row, i).amount);

            layout->decimals = MAX(layout->decimals, decimals);
        }
    }
}

static void measure_row(struct layout *layout, size_t row)
{
    for (size_t i = 0; i < layout->sheet->columns->len; i++) {
        const char *text = format_cell(layout, row, i);
        size_t width = terminal_width(text);

        sb_text_add(layout->texts, text, strlen(text) + 1);
        layout->widths[i] = MAX(layout->widths[i], width);
    }
}

static void add_spaces(GString *out, size_t count)
{
    char *at = sb_text_reserve(out, count);

    sb_text_end(out, (char *)memset(at, ' ', count) + count);
}

static void print_row(struct layout *layout, size_t row)
{
    GString *out = layout->out;
    size_t gap = 0;

    if (row == SHEET_TOTAL)
        show_omitted(out, layout->sheet->omitted);
    for (size_t i = 0; i < layout->sheet->columns->len; i++) {
        const char *text = layout->next;
        size_t padding = layout->widths[i] - terminal_width(text);
        size_t before = column_at(layout->sheet->columns, i)->type == VALUE_TEXT ? 0 : padding;

        layout->next += strlen(text) + 1;
        gap += before;
        if (*text) {
            add_spaces(out, gap);
            sb_text_puts(out, text);
            gap = 0;
        }
        gap += padding - before + 2;
    }
    sb_text_puts(out, "\n");
    report_drain(layout->report, out);
}

static void for_each_row(struct layout *layout, void (*visit)(struct layout *, size_t row))
{
    visit(layout, HEADINGS);
    for (size_t row = 0; row < layout->sheet->rows; row++)
        visit(layout, row);
    if (layout->sheet->omitted && layout->sheet->rest)
        visit(layout, SHEET_REST);
    if (layout->with_total)
        visit(layout, SHEET_TOTAL);
}

void grid_print(const struct report *report, struct sheet sheet, bool with_total, GString *out)
{
    g_autofree size_t *widths = g_new0(size_t, sheet.columns->len);
    g_autoptr(GString) cell = g_string_new(NULL);
    g_autoptr(GString) texts = g_string_new(NULL);
    struct layout layout = {report, &sheet, with_total, widths, decimals_exact(0),
                            cell,   texts,  .out = out};

    for_each_row(&layout, find_decimals);
    for_each_row(&layout, measure_row);
    layout.next = texts->str;
    for_each_row(&layout, print_row);
    if (!with_total)
        show_omitted(out, sheet.omitted);
    sheet_clear(&sheet);
}
