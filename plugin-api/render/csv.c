/* The report's one table as CSV. It has no total row, so a column can be added up. */
#include "render/report.h"
#include "render/show.h"

/* A spreadsheet takes a cell that starts with one of these as a formula. */
static bool starts_formula(const char *text)
{
    static const char *const marks[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};

    text += strspn(text, " \"");
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        if (strncmp(text, marks[i], strlen(marks[i])) == 0)
            return true;
    }
    return false;
}

/* In many countries, a spreadsheet also starts a cell after a semicolon. */
static void write_text(GString *out, sb_str text)
{
    g_autoptr(GString) line = g_string_new(NULL);

    sb_text_escape(line, text, SB_ESCAPE_LINE);
    g_string_append_c(out, '"');
    for (const char *at = line->str; *at; at++) {
        if ((at == line->str || at[-1] == ';') && starts_formula(at))
            g_string_append_c(out, '\'');
        if (*at == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *at);
    }
    g_string_append_c(out, '"');
}

/* Without a row, it writes the names. */
static void write_line(GString *out, const struct breakdown *table, const GArray *columns,
                       const struct cell *row)
{
    for (size_t i = 0; i < columns->len; i++) {
        const struct column *column = column_at(columns, i);
        struct value value = row ? column_value(column, table, row)
                                 : (struct value){.text = sb_str_of(column->name)};

        sb_text_puts(out, i ? "," : "");
        if (value.text.len)
            write_text(out, value.text);
        else if (!value.is_null)
            show_plain(out, column->type, value.amount);
    }
    sb_text_puts(out, "\n");
}

void report_write_csv(struct report *report, GString *out)
{
    const struct breakdown *table = g_array_index(report->chapters, struct chapter, 0).table;
    g_autoptr(GArray) columns = columns_for_programs(table);

    write_line(out, table, columns, NULL);
    for (size_t i = 0; i < table->rows->len; i++) {
        write_line(out, table, columns, breakdown_row(table, i));
        report_drain(report, out);
    }
}
