/* The report's one table as CSV. It has no total row, so a column can be added up. */
#include "render/sheet.h"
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

static void write_names(GString *out, const GArray *columns)
{
    for (size_t i = 0; i < columns->len; i++) {
        sb_text_puts(out, i ? "," : "");
        write_text(out, sb_str_of(column_at(columns, i)->name));
    }
    sb_text_puts(out, "\n");
}

static void write_row(GString *out, const struct sheet *sheet, size_t row)
{
    for (size_t i = 0; i < sheet->columns->len; i++) {
        struct value value = sheet_value(sheet, row, i);

        sb_text_puts(out, i ? "," : "");
        if (value.text.len)
            write_text(out, value.text);
        else if (!value.is_null)
            show_plain(out, column_at(sheet->columns, i)->type, value);
    }
    sb_text_puts(out, "\n");
}

void report_write_csv(struct report *report, GString *out)
{
    struct sheet sheet = report->steps ? sheet_of_listing(report->steps, false)
                                       : sheet_of_chapter(report, report_chapter(report, 0), false);

    write_names(out, sheet.columns);
    for (size_t row = 0; row < sheet.rows; row++) {
        write_row(out, &sheet, row);
        report_drain(report, out);
    }
    sheet_clear(&sheet);
}
