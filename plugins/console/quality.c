/* Cost quality: what is guessed or unpriced, why, and what would settle it. */
#include "visit.h"

#include "common/cost_note.h"

enum {
    MOST_REASONS = 40
};

enum table {
    TOTAL,
    REASONS,
    TABLES
};

static struct grouping by_reason(void)
{
    return (struct grouping){{{BY_COST_NOTE, "cost_note"}, {BY_MODEL, "model"}}, 2};
}

/* What could mean more than itself in a config, such as "]" or "${", becomes a wildcard. */
static void write_section_line(GString *out, sb_str model)
{
    g_autofree char *name = g_utf8_make_valid(model.ptr, (gssize)model.len);

    sb_text_puts(out, "[price ");
    for (const char *at = name; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        bool is_plain = g_unichar_isalnum(character) || strchr("-_.:/@", *at);

        g_string_append_unichar(out, is_plain ? character : '?');
    }
    sb_text_puts(out, "]\n");
}

/* The subject is such as "input_audio_tokens in ENTRY" or "speed=fast in ENTRY". */
static char *first_word(sb_str note)
{
    sb_str subject = cost_note_subject(note);
    char *word = g_strndup(subject.len ? subject.ptr : "", subject.len);

    word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-=")] = '\0';
    return word;
}

/* Leaves `out` empty if no config can help. */
static void write_settling_lines(GString *out, sb_str note, sb_str model)
{
    enum cost_reason reason = cost_note_reason(note);
    g_autofree char *word = first_word(note);
    bool lacks_rates = reason == COST_UNKNOWN_MODEL || reason == COST_SIMILAR_MODEL ||
                       reason == COST_DOUBTFUL_RATE || reason == COST_ESTIMATE ||
                       reason == COST_NO_RATE;

    if (reason == COST_NO_PROVIDER) {
        sb_text_puts(out, "[prices]\ndefault_provider = PROVIDER");
    } else if (model.len && reason == COST_NO_CONDITION_RATE && strchr(word, '=')) {
        write_section_line(out, model);
        g_string_append_printf(out, "tier_discount.%s = PERCENT%%", strchr(word, '=') + 1);
    } else if (model.len && lacks_rates) {
        write_section_line(out, model);
        sb_text_puts(out, "; Dollars for a million tokens.\n");
        if (reason == COST_NO_RATE && g_str_has_suffix(word, "_tokens") &&
            !g_str_equal(word, "input_tokens"))
            g_string_append_printf(out, "%.*s = DOLLARS", (int)(strlen(word) - strlen("_tokens")),
                                   word);
        else if (reason == COST_NO_RATE && !g_str_equal(word, "input_tokens"))
            g_string_truncate(out, 0);
        else
            sb_text_puts(out, "input = DOLLARS\noutput = DOLLARS");
    }
}

static void write_reason(const struct visit *visit, const struct breakdown *table,
                         const struct cell *row)
{
    sb_str note = breakdown_key(table, row, 0);
    sb_str model = breakdown_key(table, row, 1);
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(GArray) narrowed = parameters_copy(visit->parameters);
    GString *out = visit->page.out;

    narrow_to_name(narrowed, "model", model);
    char *address = address_of(
        "spend", narrowed, CHANGES("cost_source", row->sums[SUM_GUESSED] ? "guessed" : "unpriced"));
    markup_begin_link(g_string_append(out, "<div class=reason><h3><span>"), address);
    markup_name(out, model, "model");
    markup_end_link(out, address);
    show_count_of(g_string_append(out, " <small>"), row->sums[SUM_CALLS], "call");
    markup_cost(g_string_append(out, "</small></span>"), row->sums,
                rounded_alone(row->sums[SUM_COST]));
    markup_prose(g_string_append(out, "</h3><p><span class=faint>Why:</span> "), note);
    markup_sentence(g_string_append(out, "<p><span class=faint>Cure:</span> "),
                    cost_note_cure(note));
    sb_text_puts(out, "</p>");
    write_settling_lines(lines, note, model);
    if (lines->len) {
        markup_text(g_string_append(out, "<pre>"), lines->str);
        sb_text_puts(out, "</pre>");
    }
    sb_text_puts(out, "</div>\n");
}

static void write_reasons(const struct visit *visit, const struct breakdown *table)
{
    GString *out = visit->page.out;

    html_begin_section(&visit->page, "Why, and what would settle it", NULL);
    for (size_t i = 0; i < table->rows->len; i++)
        write_reason(visit, table, breakdown_row(table, i));
    if (table->omitted) {
        show_count(g_string_append(out, "<p class=more>"), table->omitted);
        sb_text_puts(out, " more are in the CSV.</p>");
    }
    markup_sentence(
        g_string_append(out, "</section>\n<div class=note><p>"),
        "Put such lines in the config, with your figures for the words in capitals, and "
        "run `signalbus reload`. Unpriced calls then get their costs by themselves, and "
        "`signalbus report --recompute` corrects guessed ones.");
    sb_text_puts(out, "</div>\n");
}

static void write_figures(const struct page *page, const sb_total *sums)
{
    sb_total sure_calls = sums[SUM_CALLS] - sums[SUM_GUESSED] - sums[SUM_UNPRICED];
    sb_total sure_cost = sums[SUM_COST] - sums[SUM_GUESSED_COST];
    GString *out = page->out;

    html_begin_figures(page, "Calls with a sure cost");
    markup_value(out, &(struct column){"share", .type = VALUE_SHARE},
                 share_value(sure_calls, sums[SUM_CALLS]));
    html_count_detail(page, "", sure_calls);
    show_count(g_string_append(out, " of "), sums[SUM_CALLS]);
    markup_money(g_string_append(out, ", for "), sure_cost, rounded_alone(sure_cost));
    html_next_figure(page, "Guessed");
    sb_text_puts(out, sums[SUM_GUESSED] ? "<span class=unknown>≈</span>" : "");
    markup_money(out, sums[SUM_GUESSED_COST], rounded_alone(sums[SUM_GUESSED_COST]));
    html_count_detail(page, "Calls: ", sums[SUM_GUESSED]);
    html_next_figure(page, "No price");
    show_count_of(out, sums[SUM_UNPRICED] - sums[SUM_NO_USAGE], "call");
    html_detail(page, "A price would settle them");
    html_next_figure(page, "No usage");
    show_count_of(out, sums[SUM_NO_USAGE], "call");
    html_detail(page, "None was sent, so no price can help");
    html_end_figures(page);
}

static void write_tables(const struct visit *visit, const struct cell *total,
                         const struct breakdown *reasons)
{
    struct cell without_calls = {.sums = {[SUM_BARE_RUNS] = total->sums[SUM_BARE_RUNS],
                                          [SUM_STATED_COST] = total->sums[SUM_STATED_COST]}};

    write_figures(&visit->page, total->sums);
    visit_write_notes(visit, &without_calls, (struct grouping){0});
    if (reasons->rows->len)
        write_reasons(visit, reasons);
    else
        html_empty(&visit->page, "Nothing to settle",
                   "No call in this range is guessed or unpriced.");
}

static bool write_quality(struct visit *visit, struct db *db, GError **error)
{
    const struct question questions[TABLES] = {[REASONS] = {by_reason(), MOST_REASONS}};
    struct breakdown *tables[TABLES];

    if (!visit_begin_range(visit, db, error))
        return false;
    breakdown_read_all(visit->reader, questions, TABLES, tables);
    toolbar_write(visit);
    if (tables[TOTAL]->rows->len)
        write_tables(visit, breakdown_row(tables[TOTAL], 0), tables[REASONS]);
    else
        visit_write_nothing(visit, (struct grouping){0});
    for (size_t i = 0; i < TABLES; i++)
        breakdown_free(tables[i]);
    return true;
}

static bool write_csv(struct visit *visit, struct db *db, GError **error)
{
    return visit_begin_range(visit, db, error) && csv_write_grouped(visit, by_reason(), error);
}

const struct view view_quality = {"quality", "Cost quality", write_quality, write_csv, true};
