#include "render/markup.h"

void markup_text(GString *out, const char *text)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);

    sb_text_puts(out, escaped);
}

void markup_name(GString *out, sb_str name, const char *what)
{
    g_autoptr(GString) shown = g_string_new(NULL);

    show_name(shown, name, what);
    markup_text(out, shown->str);
}

void markup_value(GString *out, const struct column *column, struct value value)
{
    g_autoptr(GString) shown = g_string_new(NULL);
    bool is_money = column->type == VALUE_MONEY && !value.is_null;

    if (is_money) {
        sb_text_puts(out, "<span title=\"");
        show_exact_money(out, value.amount);
        sb_text_puts(out, "\">");
    }
    show_value(shown, column, value, decimals_brief(value.amount));
    markup_text(out, shown->str);
    sb_text_puts(out, is_money ? "</span>" : "");
}

void markup_cost(GString *out, const struct cell *row)
{
    static const struct column cost = {"cost_usd", .type = VALUE_MONEY};

    markup_value(out, &cost, column_named(cost.name, row));
}
