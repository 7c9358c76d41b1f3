/* Parses a comparison in a filter that has a plugin's functions:
 *
 *     test   = term operator number | number operator term
 *     term   = function ["(" (filter | field) ")"]
 *     number = ["$"] decimal ["%"]
 */
#include "base/error.h"
#include "common/decimal.h"
#include "common/suggest.h"
#include "expr/parser.h"

struct number {
    const char *at;
    double value;
    bool is_percentage;
};

void term_free(sb_term *term)
{
    if (!term)
        return;
    path_free((sb_field *)term->field);
    g_free((char *)term->text.ptr);
    g_free(term);
}

static bool refuse_function(const struct parser *parser)
{
    g_autofree char *name = g_strndup(parser->at, path_length(parser->at));
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const sb_function *function = parser->functions; function->name; function++)
        g_ptr_array_add(names, (char *)function->name);
    g_ptr_array_add(names, NULL);
    g_autofree char *advice = suggest_advice(name, (const char *const *)names->pdata);
    return error_set(parser->error, "expected a function, found \"%s\"; %s", name, advice);
}

static bool read_filter(struct parser *parser, struct filter *node)
{
    const sb_function *functions = g_steal_pointer(&parser->functions);

    node->argument = parser_read_to_bracket(parser);
    parser->functions = functions;
    return node->argument != NULL;
}

static bool read_field(struct parser *parser, sb_term *term)
{
    parser_accept(parser, "");
    g_autofree char *name = g_strndup(parser->at, path_length(parser->at));

    term->field = path_compile(name, parser->types, parser->error);
    if (!term->field)
        return false;
    term->field_name = sb_str_of(path_name(term->field));
    int64_t kind = path_kind(term->field);
    if (kind == SB_VALUE_TEXT || kind == SB_VALUE_JSON || kind == SB_VALUE_TIME)
        return error_set(parser->error, "expected a field that holds a number, and %s does not",
                         name);
    parser->at += strlen(name);
    return parser_accept(parser, ")") || error_set(parser->error, "expected \")\"");
}

static bool read_argument(struct parser *parser, const sb_function *function, struct filter *node)
{
    bool takes_filter = function->flags & SB_FUNCTION_OF_FILTER;
    bool takes_field = function->flags & SB_FUNCTION_OF_FIELD;

    if ((takes_filter || takes_field) && parser_accept(parser, "("))
        return takes_filter ? read_filter(parser, node) : read_field(parser, node->term);
    return function->flags & SB_FUNCTION_ALONE ||
           error_set(parser->error, "expected %s(%s)", function->name,
                     takes_filter ? "FILTER" : "FIELD");
}

static bool read_term(struct parser *parser, struct filter *node)
{
    sb_term *term = node->term;
    const sb_function *function = parser->functions;

    while (function->name && !parser_accept(parser, function->name))
        function++;
    if (!function->name)
        return refuse_function(parser);
    const char *start = parser->culprit;

    term->function = (uint64_t)(function - parser->functions);
    if (!read_argument(parser, function, node))
        return false;
    term->text = sb_str_of(g_strchomp(g_strndup(start, (size_t)(parser->at - start))));
    return true;
}

/* A percentage is read from its decimal text, so that 0.1% is the same as 1 in 1000. */
static bool read_number(struct parser *parser, struct number *number)
{
    parser_accept(parser, "");
    number->at = parser->at;
    const char *start = parser->at + (*parser->at == '$');
    g_autoptr(GString) text = g_string_new_len(start, (gssize)strspn(start, "0123456789+-.eE"));

    parser->at = start + text->len;
    bool has_unit = path_length(parser->at) > 0;
    number->is_percentage = parser_accept(parser, "%");
    if (number->is_percentage)
        g_string_append(text, "e-2");
    if (!has_unit && decimal_to_double((sb_str){text->str, text->len}, &number->value))
        return true;
    parser->culprit = number->at;
    return error_set(parser->error, "expected a plain number, such as 10, 0.5 or 20%%");
}

static bool read_operator(struct parser *parser, struct filter *node)
{
    const struct comparison *comparison = parser_read_comparison(parser);

    node->mask = comparison->mask;
    return comparison->kind == NODE_COMPARE ||
           error_set(parser->error, "expected a comparison with a number, such as >= 5");
}

static bool fit_number(struct parser *parser, struct filter *node, const struct number *number)
{
    sb_term *term = node->term;
    bool is_share = parser->functions[term->function].flags & SB_FUNCTION_IS_SHARE;

    parser->culprit = number->at;
    if (number->is_percentage && !is_share)
        return error_set(parser->error, "%s is no share, so its number takes no %%",
                         term->text.ptr);
    if (is_share && (number->value < 0 || number->value > 1))
        return error_set(parser->error, "expected a share from 0%% to 100%%, such as 20%% or 0.2");
    term->bound = number->value;
    node->right.constant = (sb_value){SB_VALUE_NUMBER, .number = number->value};
    return true;
}

static unsigned mirrored(unsigned mask)
{
    return (mask & (SAME | APART)) | (mask & LESS ? GREATER : 0) | (mask & GREATER ? LESS : 0);
}

static bool read_test(struct parser *parser, struct filter *node)
{
    struct number number = {0};

    if (path_length(parser->at) || !*parser->at) {
        if (!read_term(parser, node) || !read_operator(parser, node) ||
            !read_number(parser, &number))
            return false;
    } else {
        if (!read_number(parser, &number) || !read_operator(parser, node) ||
            !read_term(parser, node))
            return false;
        node->mask = mirrored(node->mask);
    }
    return fit_number(parser, node, &number);
}

struct filter *term_parse_test(struct parser *parser)
{
    struct filter *node = g_new0(struct filter, 1);

    node->kind = NODE_TERM;
    node->term = g_new0(sb_term, 1);
    node->term->size = sizeof *node->term;
    if (!read_test(parser, node))
        g_clear_pointer(&node, filter_free);
    return node;
}
