/* Checks the two sides of a comparison against each other. */
#include "base/error.h"
#include "common/decimal.h"
#include "common/suggest.h"
#include "common/timestamp.h"
#include "event/types.h"
#include "expr/tree.h"

static const char *kind_name(int64_t kind)
{
    static const char *const names[] = {
        [SB_VALUE_BOOL] = "true or false", [SB_VALUE_INT] = "a number",
        [SB_VALUE_NUMBER] = "a number",    [SB_VALUE_MONEY] = "a number",
        [SB_VALUE_TIME] = "a time",        [SB_VALUE_TEXT] = "text",
        [SB_VALUE_JSON] = "an object",
    };

    return names[kind];
}

static int64_t kind_of(const struct operand *operand)
{
    return operand->path ? path_kind(operand->path) : operand->constant.kind;
}

static bool fit_type(sb_value *constant, GError **error)
{
    char *type = event_type_parse(constant->text.ptr, error);

    if (!type)
        return false;
    g_free((char *)constant->text.ptr);
    constant->text = sb_str_of(type);
    return true;
}

static bool fit_cost_source(const sb_value *constant, GError **error)
{
    static const char *const sources[] = {"reported", "computed", "guessed", "unpriced", NULL};

    if (g_strv_contains(sources, constant->text.ptr))
        return true;
    g_autofree char *advice = suggest_advice(constant->text.ptr, sources);
    return error_set(error, "unknown cost source \"%s\"; %s", constant->text.ptr, advice);
}

static bool fit_time(sb_value *constant, GError **error)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();

    constant->kind = SB_VALUE_TIME;
    return timestamp_parse(constant->text, utc, &constant->integer) ||
           error_set(error, "expected a time such as \"2027-01-31T09:30:00Z\"");
}

static bool fit_constant(sb_value *constant, const sb_field *path, const char *name, GError **error)
{
    struct decimal number;
    bool is_number = constant->kind == SB_VALUE_INT || constant->kind == SB_VALUE_NUMBER;
    int64_t picousd;

    if (is_number && path_kind(path) == SB_VALUE_MONEY && decimal_parse(constant->text, &number) &&
        decimal_scale(number, DECIMAL_PICO, &picousd)) {
        constant->kind = SB_VALUE_MONEY;
        constant->integer = picousd;
    }
    if (path_kind(path) == SB_VALUE_TIME && constant->text.ptr)
        return fit_time(constant, error);
    if (constant->kind == SB_VALUE_TEXT && g_str_equal(name, "type"))
        return fit_type(constant, error);
    if (constant->kind == SB_VALUE_TEXT && g_str_equal(name, "cost_source"))
        return fit_cost_source(constant, error);
    return true;
}

static bool fit_glob(struct filter *node, const char *name, GError **error)
{
    int64_t kind = kind_of(&node->left);

    if (node->right.constant.kind != SB_VALUE_TEXT)
        return error_set(error, "expected a pattern in quotes, such as \"claude-*\"");
    if (kind != SB_VALUE_NULL && kind != SB_VALUE_TEXT && kind != SB_VALUE_JSON)
        return error_set(error, "%s is %s, and a pattern matches text", name, kind_name(kind));
    node->glob = g_pattern_spec_new(node->right.constant.text.ptr);
    return true;
}

bool filter_fit_operands(struct filter *node, char *const names[2], GError **error)
{
    struct operand *left = &node->left;
    struct operand *right = &node->right;

    if (!left->path && !right->path)
        return error_set(error, "expected a field on one side; field names take no quotes");
    if (node->kind == NODE_GLOB)
        return fit_glob(node, names[0], error);
    if (!right->path && !fit_constant(&right->constant, left->path, names[0], error))
        return false;
    if (!left->path && !fit_constant(&left->constant, right->path, names[1], error))
        return false;

    const char *left_kind = kind_name(kind_of(left));
    const char *right_kind = kind_name(kind_of(right));
    if (left_kind && right_kind && !g_str_equal(left_kind, right_kind))
        return error_set(error, "%s is %s, and %s is %s", names[0], left_kind, names[1],
                         right_kind);
    return true;
}
