/* Tables of sums, and listings. */
#include "render/html.h"

enum {
    /* About what a column needs, in pixels. */
    NAME_WIDTH = 130,
    NUMBER_WIDTH = 72,
    LEAST_WIDTH = 420,
};

/* The style sheet compares the frame's width with ten times this font size. */
void html_begin_table(const struct page *page, const char *const *headings)
{
    GString *out = page->out;
    int width = 0;

    for (size_t i = 0; headings[i]; i++)
        width += *headings[i] == '<' ? NAME_WIDTH : NUMBER_WIDTH;
    g_string_append_printf(out, "<div class=frame style=\"font-size:%dpx\"><table><thead><tr>",
                           MAX(width, LEAST_WIDTH) / 10);
    for (; *headings; headings++) {
        bool is_left = **headings == '<';

        markup_text(g_string_append(out, is_left ? "<th class=name>" : "<th>"),
                    *headings + is_left);
    }
    sb_text_puts(out, "<tbody>\n");
}

void html_cell(const struct page *page, const char *heading, bool is_empty)
{
    bool is_left = *heading == '<';

    g_string_append_printf(page->out, "<td class=\"%s%s\" data-heading=\"", is_left ? "name" : "",
                           is_empty ? " blank" : "");
    markup_text(page->out, heading + is_left);
    sb_text_puts(page->out, "\">");
}

void html_end_table(const struct page *page, size_t omitted)
{
    sb_text_puts(page->out, "</table></div>");
    if (omitted) {
        show_count(g_string_append(page->out, "<p class=more>"), omitted);
        sb_text_puts(page->out, " more not shown</p>");
    }
}

void html_row_name(const struct page *page, const struct breakdown *table, const struct cell *row)
{
    char *address = page->links ? page->links->to_row(page->data, table, row) : NULL;
    enum unit unit;

    markup_begin_link(page->out, address);
    for (size_t place = 0; place < table->grouping.count; place++) {
        sb_text_puts(page->out, place ? "<span class=faint> · </span>" : "");
        markup_name(page->out, breakdown_key(table, row, place), table->grouping.by[place].name);
    }
    markup_end_link(page->out, address);
    if (grouping_unit(&table->grouping, &unit) && breakdown_is_partial(table, row))
        sb_text_puts(page->out, " <span class=tag>partial</span>");
}

/* A breakdown as it is being written. */
struct layout {
    const struct page *page;
    const struct breakdown *table;
    GArray *columns;     /* Those after the name and the cost. */
    GPtrArray *headings; /* Of all. */
    bool has_cost;
};

/* The words beneath a cost say what these would. */
static bool is_part_of_cost(const struct column *column)
{
    static const char *const names[] = {"guessed_calls", "unpriced_calls", "no_usage_calls", NULL};

    return column->type == VALUE_MONEY || g_strv_contains(names, column->name);
}

static void choose_columns(struct layout *layout)
{
    const struct grouping *grouping = &layout->table->grouping;
    g_autoptr(GArray) all = columns_for_people(layout->table);
    GString *name = g_string_new("<");

    for (size_t place = 0; place < grouping->count; place++)
        g_string_append_printf(name, "%s%s", place ? " · " : "", grouping->by[place].name);
    g_ptr_array_add(layout->headings, g_string_free(name, false));
    layout->has_cost = !grouping_has(grouping, BY_TOOL) || grouping_has(grouping, BY_MODEL);
    if (layout->has_cost)
        g_ptr_array_add(layout->headings, g_strdup("Cost"));
    for (size_t i = grouping->count; i < all->len; i++) {
        const struct column *column = column_at(all, i);

        if (is_part_of_cost(column))
            continue;
        g_array_append_vals(layout->columns, column, 1);
        g_ptr_array_add(layout->headings,
                        g_strconcat(column->type == VALUE_TEXT ? "<" : "", column->heading, NULL));
    }
    g_ptr_array_add(layout->headings, NULL);
}

static void write_measures(const struct layout *layout, const struct cell *row, struct rounded cost,
                           bool is_sum)
{
    GString *out = layout->page->out;

    if (layout->has_cost) {
        markup_cost(g_string_append(out, "<td class=amount>"), row->sums, cost);
        markup_doubts(out, row->sums);
    }
    for (size_t i = 0; i < layout->columns->len; i++) {
        const struct column *column = column_at(layout->columns, i);
        bool adds_up =
            column->type == VALUE_COUNT || column->type == VALUE_SHARE ||
            (column->type == VALUE_DURATION && !grouping_has(&layout->table->grouping, BY_RUN));

        if (is_sum && !adds_up) {
            sb_text_puts(out, "<td class=blank>");
            continue;
        }
        struct value value = column_value(column, layout->table, row);
        html_cell(layout->page, layout->headings->pdata[1 + layout->has_cost + i],
                  !value.amount && !value.text.len);
        markup_value(out, column, value);
    }
    sb_text_puts(out, "\n");
}

static void write_rows(const struct layout *layout, const struct cell *total)
{
    const struct page *page = layout->page;
    const struct breakdown *table = layout->table;
    g_autofree struct rounded *costs = rounded_rows(table);

    for (size_t i = 0; i < table->rows->len; i++) {
        sb_text_puts(page->out, "<tr><td class=name>");
        html_row_name(page, table, breakdown_row(table, i));
        write_measures(layout, breakdown_row(table, i), costs[i], false);
        if (page->report)
            report_drain(page->report, page->out);
    }
    if (table->omitted) {
        show_count(g_string_append(page->out, "<tr class=faint><td class=name>"), table->omitted);
        sb_text_puts(page->out, " more");
        write_measures(layout, &table->rest, costs[table->rows->len], true);
    }
    if (total) {
        sb_text_puts(page->out, "<tfoot><tr><td class=name>Total");
        write_measures(layout, total, rounded_alone(total->sums[SUM_COST]), true);
    }
}

void html_breakdown(const struct page *page, const char *title, const struct breakdown *table,
                    const struct cell *total)
{
    g_autoptr(GArray) columns = g_array_new(false, false, sizeof(struct column));
    g_autoptr(GPtrArray) headings = g_ptr_array_new_with_free_func(g_free);
    struct layout layout = {page, table, columns, headings};

    if (table->rows->len == 0)
        return;
    choose_columns(&layout);
    html_begin_section(page, title, NULL);
    html_begin_table(page, (const char *const *)headings->pdata);
    write_rows(&layout, total);
    html_end_table(page, 0);
    sb_text_puts(page->out, "</section>\n");
}

static void write_listed_row(const struct page *page, const struct listing *listing, size_t row,
                             const GPtrArray *headings)
{
    sb_text_puts(page->out, "<tr>");
    for (size_t i = 0; i < listing->column_count; i++) {
        struct value value = listing_row(listing, row)[i];

        html_cell(page, headings->pdata[i], i > 0 && value.is_null);
        if (listing->columns[i].type != VALUE_TEXT || value.is_null)
            markup_value(page->out, &listing->columns[i], value);
        else
            markup_prose(page->out, value.text);
    }
    sb_text_puts(page->out, "\n");
}

void html_listing(const struct page *page, const struct listing *listing)
{
    g_autoptr(GPtrArray) headings = g_ptr_array_new_with_free_func(g_free);

    if (listing_rows(listing) == 0)
        return;
    for (size_t i = 0; i < listing->column_count; i++) {
        const struct column *column = &listing->columns[i];

        g_ptr_array_add(headings,
                        g_strconcat(column->type == VALUE_TEXT ? "<" : "", column->heading, NULL));
    }
    g_ptr_array_add(headings, NULL);
    html_begin_section(page, listing->title, NULL);
    html_begin_table(page, (const char *const *)headings->pdata);
    for (size_t row = 0; row < listing_rows(listing); row++)
        write_listed_row(page, listing, row, headings);
    html_end_table(page, listing->omitted);
    sb_text_puts(page->out, "</section>\n");
}
