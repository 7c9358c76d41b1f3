#include "totals.h"

#include "common/sum_state.h"
#include "line.h"

enum {
    MOST_NAMES = 10000,
    LONGEST_NAME = 256,
    STATE_VERSION = 2
};

enum column {
    CALLS,
    UNPRICED,
    GUESSED,
    INPUT,
    CACHE_READ,
    CACHE_WRITE,
    OUTPUT,
    COST,
    COLUMNS
};
enum group {
    BY_MODEL,
    BY_AGENT,
    GROUPS
};

#define OTHERS "(all others)"

struct printed_row {
    const char *name;
    const signed_total *sums;
};

struct totals {
    /* By name as it is printed, so that no real name can equal OTHERS. */
    struct sum_table *tables[GROUPS + 1]; /* And NULL. */
    GString *name;
};

struct totals *totals_new(void)
{
    struct totals *totals = g_new0(struct totals, 1);

    for (int group = 0; group < GROUPS; group++)
        totals->tables[group] = sum_table_new(sizeof(signed_total[COLUMNS]));
    totals->name = g_string_new(NULL);
    return totals;
}

void totals_free(struct totals *totals)
{
    for (int group = 0; group < GROUPS; group++)
        sum_table_free(totals->tables[group]);
    g_string_free(totals->name, true);
    g_free(totals);
}

static signed_total *sums_of(struct sum_table *table, sb_str name)
{
    signed_total *sums = sum_table_use_existing(table, name);

    if (sums)
        return sums;
    bool fits = sum_table_count(table) < MOST_NAMES && name.len <= LONGEST_NAME;
    return sum_table_use(table, fits ? name : sb_str_of(OTHERS));
}

static void add_amounts(signed_total sums[COLUMNS], const signed_total amounts[COLUMNS])
{
    for (int column = 0; column < COLUMNS; column++)
        sums[column] += amounts[column];
}

void totals_add(struct totals *totals, const sb_model_call_complete *call, int sign)
{
    const sb_usage *usage = call->usage ? call->usage : &(const sb_usage){0};
    const sb_str names[GROUPS] = {call->model, call->agent_name};
    signed_total amounts[COLUMNS] = {
        [CALLS] = 1,
        [UNPRICED] = call->cost_source == SB_COST_UNPRICED,
        [GUESSED] = call->cost_source == SB_COST_GUESSED,
        [INPUT] = (uint64_t)usage->input_tokens,
        [CACHE_READ] = (uint64_t)usage->cache_read_tokens,
        [CACHE_WRITE] = (uint64_t)usage->cache_write_tokens,
        [OUTPUT] = (uint64_t)usage->output_tokens,
        [COST] = (uint64_t)call->cost_picousd,
    };

    for (int column = 0; sign < 0 && column < COLUMNS; column++)
        amounts[column] = -amounts[column];
    for (int group = 0; group < GROUPS; group++) {
        line_name(g_string_truncate(totals->name, 0), names[group]);
        add_amounts(sums_of(totals->tables[group], sb_text_view(totals->name)), amounts);
    }
}

static int dearest_first(const void *first, const void *second)
{
    const struct printed_row *a = first;
    const struct printed_row *b = second;

    if (a->sums[COST] != b->sums[COST])
        return a->sums[COST] > b->sums[COST] ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void print_row(GString *out, const struct printed_row *row, int name_width)
{
    static const char *const labels[] = {
        " calls=", " unpriced=", " guessed=", " in=", " cache_read=", " cache_write=", " out="};
    int padding = name_width - (int)g_utf8_strlen(row->name, -1);

    g_string_append_printf(out, "%s%*s ", row->name, MAX(padding, 0), "");
    if (row->sums[CALLS] > 0 && row->sums[UNPRICED] == row->sums[CALLS]) {
        sb_text_puts(out, "unknown");
    } else {
        sb_text_puts(out, "$");
        sb_text_usd(out, at_least_zero(row->sums[COST]), COST_DECIMALS);
    }
    for (int column = 0; column < COST; column++) {
        if (row->sums[column] <= 0 && (column == UNPRICED || column == GUESSED))
            continue;
        sb_text_puts(out, labels[column]);
        sb_text_uint(out, at_least_zero(row->sums[column]));
    }
    sb_text_puts(out, "\n");
}

static void print_group(GString *out, const char *title, const struct sum_table *table)
{
    g_autofree struct printed_row *rows = g_new(struct printed_row, sum_table_count(table));
    size_t count = 0;
    glong width = 0;

    for (size_t i = 0; i < sum_table_count(table); i++) {
        struct printed_row row = {sum_table_key(table, i).ptr, sum_table_row(table, i)};

        if (row.sums[CALLS] <= 0) /* Amendments have moved its calls to other names. */
            continue;
        rows[count++] = row;
        width = MAX(width, g_utf8_strlen(row.name, -1));
    }
    if (count == 0)
        return;
    qsort(rows, count, sizeof *rows, dearest_first);
    sb_text_puts(out, title);
    for (size_t i = 0; i < count; i++) {
        sb_text_puts(out, "  ");
        print_row(out, &rows[i], (int)MIN(width, 40));
    }
}

void totals_print(const struct totals *totals, GString *out)
{
    const struct sum_table *models = totals->tables[BY_MODEL];
    signed_total all[COLUMNS] = {0};

    for (size_t i = 0; i < sum_table_count(models); i++)
        add_amounts(all, sum_table_row(models, i));
    print_group(out, "By model:\n", models);
    print_group(out, "By agent:\n", totals->tables[BY_AGENT]);
    print_row(out, &(struct printed_row){"Total:", all}, 0);
}

void totals_save(const struct totals *totals, const sb_host *host)
{
    sum_state_save((struct sum_state){STATE_VERSION, totals->tables}, host);
}

/* The byte 1; then for each row its group's byte, its sums, and its name with a NUL. */
static bool load_version_1(struct totals *totals, sb_str saved)
{
    signed_total sums[COLUMNS];

    if (saved.ptr[0] != 1)
        return false;
    for (size_t at = 1; at + 1 + sizeof sums < saved.len;) {
        enum group group = saved.ptr[at] == BY_MODEL ? BY_MODEL : BY_AGENT;
        const char *name = saved.ptr + at + 1 + sizeof sums;

        memcpy(sums, saved.ptr + at + 1, sizeof sums);
        add_amounts(sums_of(totals->tables[group], sb_str_of(name)), sums);
        at += 1 + sizeof sums + strlen(name) + 1;
    }
    return true;
}

bool totals_load(struct totals *totals, sb_str saved)
{
    return sum_state_load((struct sum_state){STATE_VERSION, totals->tables}, saved) ||
           load_version_1(totals, saved);
}
