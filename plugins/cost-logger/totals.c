#include "totals.h"

#include "line.h"

enum {
    MOST_NAMES = 10000,
    LONGEST_NAME = 256,
    STATE_VERSION = 1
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

struct row {
    char *name; /* As it is printed, so that no real name can equal OTHERS. */
    sb_total sums[COLUMNS];
};

struct totals {
    GHashTable *rows[GROUPS];
    GString *name;
};

static void row_free(void *row)
{
    g_free(((struct row *)row)->name);
    g_free(row);
}

struct totals *totals_new(void)
{
    struct totals *totals = g_new(struct totals, 1);

    for (int group = 0; group < GROUPS; group++)
        totals->rows[group] = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, row_free);
    totals->name = g_string_new(NULL);
    return totals;
}

void totals_free(struct totals *totals)
{
    for (int group = 0; group < GROUPS; group++)
        g_hash_table_unref(totals->rows[group]);
    g_string_free(totals->name, true);
    g_free(totals);
}

static struct row *row_named(GHashTable *rows, const char *name)
{
    struct row *row = g_hash_table_lookup(rows, name);

    if (row)
        return row;
    if ((g_hash_table_size(rows) >= MOST_NAMES || strlen(name) > LONGEST_NAME) &&
        !g_str_equal(name, OTHERS))
        return row_named(rows, OTHERS);
    row = g_new0(struct row, 1);
    g_hash_table_insert(rows, row->name = g_strdup(name), row);
    return row;
}

static void row_add(struct row *row, const sb_total amounts[COLUMNS])
{
    for (int column = 0; column < COLUMNS; column++)
        row->sums[column] += amounts[column];
}

void totals_add(struct totals *totals, const sb_model_call_complete *call)
{
    const sb_usage *usage = call->usage ? call->usage : &(const sb_usage){0};
    const sb_str names[GROUPS] = {call->model, call->agent_name};
    const sb_total amounts[COLUMNS] = {
        [CALLS] = 1,
        [UNPRICED] = call->cost_source == SB_COST_UNPRICED,
        [GUESSED] = call->cost_source == SB_COST_GUESSED,
        [INPUT] = (uint64_t)usage->input_tokens,
        [CACHE_READ] = (uint64_t)usage->cache_read_tokens,
        [CACHE_WRITE] = (uint64_t)usage->cache_write_tokens,
        [OUTPUT] = (uint64_t)usage->output_tokens,
        [COST] = (uint64_t)call->cost_picousd,
    };

    for (int group = 0; group < GROUPS; group++) {
        line_name(g_string_truncate(totals->name, 0), names[group]);
        row_add(row_named(totals->rows[group], totals->name->str), amounts);
    }
}

static int dearest_first(const void *first, const void *second)
{
    const struct row *a = first;
    const struct row *b = second;

    if (a->sums[COST] != b->sums[COST])
        return a->sums[COST] > b->sums[COST] ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void print_row(GString *out, const struct row *row, int name_width)
{
    static const char *const labels[] = {
        " calls=", " unpriced=", " guessed=", " in=", " cache_read=", " cache_write=", " out="};
    int padding = name_width - (int)g_utf8_strlen(row->name, -1);

    g_string_append_printf(out, "%s%*s ", row->name, MAX(padding, 0), "");
    if (row->sums[CALLS] > 0 && row->sums[UNPRICED] == row->sums[CALLS]) {
        sb_text_puts(out, "unknown");
    } else {
        sb_text_puts(out, "$");
        sb_text_usd(out, row->sums[COST], COST_DECIMALS);
    }
    for (int column = 0; column < COST; column++) {
        if (row->sums[column] == 0 && (column == UNPRICED || column == GUESSED))
            continue;
        sb_text_puts(out, labels[column]);
        sb_text_uint(out, row->sums[column]);
    }
    sb_text_puts(out, "\n");
}

static void print_group(GString *out, const char *title, GHashTable *table, struct row *all)
{
    g_autoptr(GList) rows = g_list_sort(g_hash_table_get_values(table), dearest_first);
    glong width = 0;

    for (GList *row = rows; row; row = row->next)
        width = MAX(width, g_utf8_strlen(((struct row *)row->data)->name, -1));
    sb_text_puts(out, rows ? title : "");
    *all = (struct row){all->name};
    for (GList *row = rows; row; row = row->next) {
        sb_text_puts(out, "  ");
        print_row(out, row->data, (int)MIN(width, 40));
        row_add(all, ((struct row *)row->data)->sums);
    }
}

void totals_print(const struct totals *totals, GString *out)
{
    struct row all = {"Total:"};

    print_group(out, "By model:\n", totals->rows[BY_MODEL], &all);
    print_group(out, "By agent:\n", totals->rows[BY_AGENT], &all);
    print_row(out, &all, 0);
}

/* A version byte; then for each row its group's byte, its sums, and its name with a NUL. */
void totals_save(const struct totals *totals, GString *out)
{
    g_string_append_c(out, STATE_VERSION);
    for (int group = 0; group < GROUPS; group++) {
        GHashTableIter rows;
        struct row *row;

        g_hash_table_iter_init(&rows, totals->rows[group]);
        while (g_hash_table_iter_next(&rows, NULL, (void **)&row)) {
            g_string_append_c(out, (char)group);
            sb_text_add(out, row->sums, sizeof row->sums);
            sb_text_add(out, row->name, strlen(row->name) + 1);
        }
    }
}

bool totals_load(struct totals *totals, sb_str saved)
{
    sb_total sums[COLUMNS];

    if (saved.len == 0)
        return true;
    if (saved.ptr[0] != STATE_VERSION)
        return false;
    for (size_t at = 1; at + 1 + sizeof sums < saved.len;) {
        const char *name = saved.ptr + at + 1 + sizeof sums;

        memcpy(sums, saved.ptr + at + 1, sizeof sums);
        row_add(row_named(totals->rows[saved.ptr[at] != BY_MODEL], name), sums);
        at += 1 + sizeof sums + strlen(name) + 1;
    }
    return true;
}
