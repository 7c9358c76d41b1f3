#include "config/value.h"

#include "base/error.h"
#include "common/decimal.h"
#include "common/quantity.h"
#include "common/suggest.h"
#include "config/value_file.h"
#include "event/types.h"

#include <signalbus/format.h>

#define FILE_MARK "file:"

// clang-format off
static const struct {
    const char *name;
    const char *expected;
} types[] = {
    [SB_OPT_TEXT] = {"text", "text"},
    [SB_OPT_PATH] = {"path", "a path"},
    [SB_OPT_BOOL] = {"true|false", "true or false"},
    [SB_OPT_INT] = {"number", "a whole number, 0 or more, in digits alone"},
    [SB_OPT_MONEY] = {"dollars", "dollars with a decimal point and no commas, such as 1250.50"},
    [SB_OPT_DURATION] = {"duration", "a duration with its unit, such as 250ms, 30s, 5m, 24h or 7d"},
    [SB_OPT_SIZE] = {"size", "a size such as 512KiB, 64MiB or 10GiB"},
    [SB_OPT_CHOICE] = {"choice", "one of "},
    [SB_OPT_TYPES] = {"types", "event types"},
    [SB_OPT_INSTANCE] = {"plugin", "the name of another [plugin NAME]"},
};
// clang-format on

static bool expand(GString *out, const struct section *section, const char *text, GError **error);

static const char *advice_on_unset(const char *name)
{
    if (strchr(name, ':'))
        return "write ${NAME}, ${NAME:-default} or ${file:PATH}";
    if (g_ascii_islower(*name))
        return "for a dollar sign before a field, write $${";
    return "a daemon sees a new one only after a restart";
}

static bool append_variable(GString *out, const char *inside, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(inside, ":-", 2);
    const char *value = parts[0] ? g_getenv(parts[0]) : NULL;

    if (parts[0] && parts[1] && (!value || !*value))
        value = parts[1];
    if (!value)
        return error_set(error, "the environment variable %s is not set; %s", inside,
                         advice_on_unset(inside));
    g_string_append(out, value);
    return true;
}

static char *read_reference(const struct section *section, const char *reference, GError **error)
{
    g_autoptr(GString) expanded = g_string_new(NULL);

    if (!expand(expanded, section, reference, error))
        return NULL;
    g_auto(GStrv) parts = g_strsplit(expanded->str, ":-", 2);
    if (!parts[0] || !*g_strstrip(parts[0])) {
        error_set(error, "expected a path after ${" FILE_MARK);
        return NULL;
    }
    g_autofree char *path = section_path(section, parts[0]);
    return value_file_read(path, parts[1], error);
}

static bool append_file(GString *out, const struct section *section, const char *reference,
                        GError **error)
{
    const struct file_value *value = section_find_file_value(section, reference);

    if (!value) {
        g_autoptr(GError) cause = NULL;
        g_autofree char *text = read_reference(section, reference, &cause);

        value = section_add_file_value(section, reference, text ? text : cause->message, !text);
    }
    if (value->is_error)
        return error_set(error, "%s", value->text);
    g_string_append(out, value->text);
    return true;
}

/* ${file:-text} is the variable "file" with a default. */
static bool names_file(const char *inside)
{
    return g_str_has_prefix(inside, FILE_MARK) && inside[strlen(FILE_MARK)] != '-';
}

/* A file's path may hold variables, but they do not nest any further. */
static const char *find_close(const char *inside)
{
    const char *close = strchr(inside, '}');
    const char *part = inside;

    while (names_file(inside) && close && g_strstr_len(part, close - part, "${")) {
        part = close + 1;
        close = strchr(part, '}');
    }
    return close;
}

/* Appends what one character or one variable stands for. Returns what follows it, or NULL. */
static const char *expand_next(GString *out, const struct section *section, const char *at,
                               GError **error)
{
    if (g_str_has_prefix(at, "$${")) {
        g_string_append_c(out, '$');
        return at + strlen("$$");
    }
    if (!g_str_has_prefix(at, "${")) {
        const char *next = g_utf8_find_next_char(at, NULL);

        g_string_append_len(out, at, next - at);
        return next;
    }
    const char *close = find_close(at + 2);
    if (!close) {
        error_set(error, "${ is not closed; write $${ for those two characters");
        return NULL;
    }
    g_autofree char *inside = g_strndup(at + 2, (size_t)(close - at - 2));
    bool ok = names_file(inside) ? append_file(out, section, inside + strlen(FILE_MARK), error)
                                 : append_variable(out, inside, error);
    return ok ? close + 1 : NULL;
}

static bool expand(GString *out, const struct section *section, const char *text, GError **error)
{
    while (text && *text)
        text = expand_next(out, section, text, error);
    return text != NULL;
}

char *value_expand(const struct section *section, const char *text, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);

    if (expand(out, section, text, error))
        return g_strdup(out->str);
    g_prefix_error(error, "column %ld: ", g_utf8_strlen(out->str, (gssize)out->len) + 1);
    return NULL;
}

void value_read_files(const struct section *section)
{
    for (guint i = 0; i < section->entries->len; i++) {
        const struct entry *entry = section->entries->pdata[i];

        g_free(value_expand(section, entry->value, NULL));
    }
}

const char *value_find_typed(const struct section *section, const char *text, long index)
{
    g_autoptr(GString) piece = g_string_new(NULL);

    while (*text) {
        const char *next = expand_next(g_string_truncate(piece, 0), section, text, NULL);

        index -= g_utf8_strlen(piece->str, (gssize)piece->len);
        if (!next || index < 0)
            break;
        text = next;
    }
    return text;
}

static bool parse_choice(const char *choices, const char *text, int64_t *index)
{
    g_auto(GStrv) names = g_strsplit(choices ? choices : "", "|", -1);

    for (*index = 0; names[*index]; ++*index) {
        if (g_ascii_strcasecmp(names[*index], text) == 0)
            return true;
    }
    return false;
}

static bool parse_bool(const char *text, int64_t *value)
{
    bool known = parse_choice("false|true|no|yes|off|on|0|1", text, value);

    *value %= 2;
    return known;
}

static bool parse_money(const char *text, int64_t *picousd)
{
    struct decimal number;

    if (*text == '$')
        text++;
    return decimal_parse(sb_str_of(text), &number) && !number.negative &&
           decimal_scale(number, DECIMAL_PICO, picousd);
}

static bool parse_scalar(const sb_option *option, const char *text, sb_value *value)
{
    value->kind = SB_VALUE_INT;
    switch (option->type) {
    case SB_OPT_BOOL:
        value->kind = SB_VALUE_BOOL;
        return parse_bool(text, &value->integer);
    case SB_OPT_INT:
        return !text[strspn(text, "0123456789")] &&
               decimal_to_int(sb_str_of(text), &value->integer);
    case SB_OPT_MONEY:
        value->kind = SB_VALUE_MONEY;
        return parse_money(text, &value->integer);
    case SB_OPT_DURATION:
        return quantity_parse_ms(text, &value->integer);
    case SB_OPT_SIZE:
        return quantity_parse_bytes(text, &value->integer);
    case SB_OPT_CHOICE:
        return parse_choice(option->choices, text, &value->integer);
    default:
        value->kind = SB_VALUE_TEXT;
        return option->type != SB_OPT_PATH || *text;
    }
}

static bool check_instance(const char *name, const struct section *section, GError **error)
{
    g_auto(GStrv) names = g_strsplit(section->instances, " ", -1);
    g_autoptr(GPtrArray) others = g_ptr_array_new();

    for (char **other = names; *other; other++) {
        if (!g_str_equal(*other, section->name))
            g_ptr_array_add(others, *other);
    }
    if (g_ptr_array_find_with_equal_func(others, name, g_str_equal, NULL))
        return true;
    if (others->len == 0)
        return error_set(error, "expected %s, and there is none", types[SB_OPT_INSTANCE].expected);
    g_ptr_array_add(others, NULL);
    g_autofree char *advice = suggest_advice(name, (const char *const *)others->pdata);
    return error_set(error, "expected %s; %s", types[SB_OPT_INSTANCE].expected, advice);
}

bool value_parse(const sb_option *option, const char *text, const struct section *section,
                 sb_value *value, GError **error)
{
    *value = (sb_value){0};
    if (option->type >= G_N_ELEMENTS(types))
        return error_set(error, "the plugin gives it a type that this host does not know");
    if (!parse_scalar(option, text, value))
        return error_set(error, "expected %s%s", types[option->type].expected,
                         option->type == SB_OPT_CHOICE ? value_type_name(option) : "");
    if (option->type == SB_OPT_INSTANCE && !check_instance(text, section, error))
        return false;
    if (option->type == SB_OPT_TYPES) {
        g_auto(GStrv) list = event_types_parse(text, error);

        if (!list)
            return false;
    }
    value->number = (double)value->integer / (value->kind == SB_VALUE_MONEY ? SB_PICO_PER_USD : 1);
    value->text =
        sb_str_of(option->type == SB_OPT_PATH ? section_path(section, text) : g_strdup(text));
    return true;
}

const char *value_type_name(const sb_option *option)
{
    if (option->type == SB_OPT_CHOICE && option->choices)
        return option->choices;
    return option->type < G_N_ELEMENTS(types) ? types[option->type].name : "unknown";
}
