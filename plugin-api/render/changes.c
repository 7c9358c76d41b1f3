#include "render/changes.h"

#define BEFORE "before_"

static const struct change *change_of(const struct cell *now)
{
    return (const void *)((const char *)now - offsetof(struct change, now));
}

struct value change_value(const struct change *change)
{
    struct value before = column_named("cost_usd", &change->before);
    struct value now = column_named("cost_usd", &change->now);
    __int128 amount = change_in_spend(change);

    return (struct value){
        .is_null = (before.is_null || now.is_null) && amount == 0,
        .amount = (sb_total)ABS(amount),
        .is_negative = amount < 0,
        .is_guessed = cell_is_doubtful(&change->before) || cell_is_doubtful(&change->now),
    };
}

static struct value get_change(const struct column *column, const struct breakdown *table,
                               const struct cell *now)
{
    return change_value(change_of(now));
}

/* The column of that name in other tables, on the side that the name says. */
static struct value get_measure(const struct column *column, const struct breakdown *table,
                                const struct cell *now)
{
    if (g_str_has_prefix(column->name, BEFORE))
        return column_named(column->name + strlen(BEFORE), &change_of(now)->before);
    return column_named(column->name, now);
}

// clang-format off
static const struct column measures[] = {
    {"change_usd", "Change", VALUE_CHANGE, get_change},
    {"cost_usd", "Cost", VALUE_MONEY, get_measure},
    {BEFORE "cost_usd", "Before", VALUE_MONEY, get_measure},
    {"own_total_usd", "Own total", VALUE_MONEY, get_measure, .is_optional = true},
    {BEFORE "own_total_usd", "Own before", VALUE_MONEY, get_measure, .is_optional = true},
    {"calls", "Calls", VALUE_COUNT, get_measure},
    {BEFORE "calls", "Calls before", VALUE_COUNT, get_measure},
    {"tokens", "Tokens", VALUE_COUNT, get_measure, .is_optional = true},
    {BEFORE "tokens", "Tokens before", VALUE_COUNT, get_measure, .is_optional = true},
    {"tool_calls", "Tool calls", VALUE_COUNT, get_measure, .is_optional = true},
    {BEFORE "tool_calls", "Tools before", VALUE_COUNT, get_measure, .is_optional = true},
    {"guessed_cost_usd", NULL, VALUE_MONEY, get_measure},
    {BEFORE "guessed_cost_usd", NULL, VALUE_MONEY, get_measure},
    {"unpriced_calls", NULL, VALUE_COUNT, get_measure},
    {BEFORE "unpriced_calls", NULL, VALUE_COUNT, get_measure},
};
// clang-format on

GArray *columns_of_changes(const struct breakdown *table, bool for_people)
{
    GArray *columns = columns_of_keys(&table->grouping);

    g_array_append_vals(columns, measures, G_N_ELEMENTS(measures));
    if (for_people)
        columns_keep_for_people(columns, table);
    return columns;
}
