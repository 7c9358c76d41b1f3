/* Parses a filter:
 *
 *     any     = all {"or" all}
 *     all     = factor {"and" factor}
 *     factor  = "not" factor | "(" any ")" | operand [operator operand]
 *     operand = field | number | quoted text | true | false | null
 *
 * With functions, a comparison is that of terms.c.
 */
#include "base/error.h"
#include "common/decimal.h"
#include "expr/parser.h"

enum {
    MOST_NESTING = 64
};

// clang-format off
static const struct comparison comparisons[] = {
    {"=~", NODE_GLOB, SAME}, {"~", NODE_GLOB, SAME}, {"matches", NODE_GLOB, SAME},
    {"!~", NODE_GLOB, APART},
    {"==", NODE_COMPARE, SAME}, {"=", NODE_COMPARE, SAME},
    {"!=", NODE_COMPARE, LESS | GREATER | APART},
    {"<=", NODE_COMPARE, LESS | SAME}, {"<", NODE_COMPARE, LESS},
    {">=", NODE_COMPARE, GREATER | SAME}, {">", NODE_COMPARE, GREATER},
    {0},
};
// clang-format on

void filter_free(struct filter *filter)
{
    if (!filter)
        return;
    g_clear_pointer(&filter->children, g_ptr_array_unref);
    g_clear_pointer(&filter->glob, g_pattern_spec_free);
    term_free(filter->term);
    filter_free(filter->argument);
    path_free(filter->left.path);
    path_free(filter->right.path);
    g_free((char *)filter->left.constant.text.ptr);
    g_free((char *)filter->right.constant.text.ptr);
    g_free(filter);
}

static struct filter *parent_of(enum node_kind kind, struct filter *child)
{
    struct filter node = {kind, g_ptr_array_new_with_free_func((GDestroyNotify)filter_free)};

    g_ptr_array_add(node.children, child);
    return g_memdup2(&node, sizeof node);
}

static struct filter *discard(struct filter *node)
{
    filter_free(node);
    return NULL;
}

bool parser_accept(struct parser *parser, const char *token)
{
    size_t len = strlen(token);

    while (*parser->at && g_unichar_isspace(g_utf8_get_char(parser->at)))
        parser->at = g_utf8_next_char(parser->at);
    parser->culprit = parser->at;
    if (g_ascii_strncasecmp(parser->at, token, len) != 0 ||
        (g_ascii_isalpha(*token) && path_length(parser->at) != len))
        return false;
    parser->at += len;
    return true;
}

const struct comparison *parser_read_comparison(struct parser *parser)
{
    const struct comparison *comparison = comparisons;

    while (comparison->spelling && !parser_accept(parser, comparison->spelling))
        comparison++;
    return comparison;
}

static bool read_quoted(struct parser *parser, sb_value *constant)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char quote = *parser->at++;

    for (; *parser->at != quote; parser->at++) {
        if (!*parser->at)
            return error_set(parser->error, "the quote is not closed");
        if (*parser->at == '\\' && (parser->at[1] == quote || parser->at[1] == '\\'))
            parser->at++;
        g_string_append_c(text, *parser->at);
    }
    parser->at++;
    *constant = (sb_value){SB_VALUE_TEXT, .text = sb_str_of(g_strdup(text->str))};
    return true;
}

static bool read_number(struct parser *parser, sb_value *constant)
{
    const char *start = parser->at + (*parser->at == '$');
    sb_str text = {start, strspn(start, "0123456789+-.eE")};

    parser->at = start + text.len;
    if (!decimal_to_double(text, &constant->number) || path_length(parser->at))
        return error_set(parser->error, "expected a field, a plain number or text in quotes");
    constant->kind = decimal_to_int(text, &constant->integer) ? SB_VALUE_INT : SB_VALUE_NUMBER;
    constant->text = sb_str_of(g_strndup(text.ptr, text.len));
    return true;
}

/* Its last part may be in quotes, as in labels."cost center". */
static bool read_field(struct parser *parser, struct operand *operand)
{
    g_autoptr(GString) name = g_string_new_len(parser->at, (gssize)path_length(parser->at));
    sb_value part;

    parser->at += name->len;
    if (g_str_has_suffix(name->str, ".") && (*parser->at == '"' || *parser->at == '\'')) {
        if (!read_quoted(parser, &part))
            return false;
        g_string_append(name, part.text.ptr);
        g_free((char *)part.text.ptr);
    }
    operand->path = path_compile(name->str, parser->types, parser->error);
    return operand->path != NULL;
}

static bool read_value(struct parser *parser, struct operand *operand)
{
    bool is_true = parser_accept(parser, "true");

    if (is_true || parser_accept(parser, "false")) {
        operand->constant = (sb_value){SB_VALUE_BOOL, is_true, is_true};
        return true;
    }
    if (parser_accept(parser, "null"))
        return true;
    if (*parser->at == '"' || *parser->at == '\'')
        return read_quoted(parser, &operand->constant);
    if (!path_length(parser->at))
        return read_number(parser, &operand->constant);
    return read_field(parser, operand);
}

/* Returns the operand as typed, or NULL. */
static char *read_operand(struct parser *parser, struct operand *operand)
{
    if (!read_value(parser, operand))
        return NULL;
    return g_strndup(parser->culprit, (size_t)(parser->at - parser->culprit));
}

static struct filter *parse_test(struct parser *parser)
{
    struct filter *node = g_new0(struct filter, 1);
    g_autofree char *left = read_operand(parser, &node->left);

    if (!left)
        return discard(node);
    const struct comparison *comparison = parser_read_comparison(parser);
    node->kind = comparison->spelling ? comparison->kind : NODE_TRUTH;
    node->mask = comparison->mask;
    if (node->kind == NODE_TRUTH) {
        if (node->left.path || node->left.constant.kind == SB_VALUE_BOOL)
            return node;
        error_set(parser->error, "expected a comparison, such as ==, > or ~");
        return discard(node);
    }
    g_autofree char *right = read_operand(parser, &node->right);
    if (!right && path_length(parser->culprit))
        g_prefix_error(parser->error, "text needs quotes, and ");
    char *names[] = {left, right};
    if (!right || !filter_check_words(node, names, parser->types, parser->error) ||
        !filter_fit_operands(node, names, parser->error))
        return discard(node);
    return node;
}

static struct filter *parse_list(struct parser *parser, enum node_kind kind);

struct filter *parser_read_to_bracket(struct parser *parser)
{
    struct filter *node = parse_list(parser, NODE_ANY);

    if (!node || parser_accept(parser, ")"))
        return node;
    error_set(parser->error, "expected \"and\", \"or\" or \")\"");
    return discard(node);
}

static struct filter *parse_factor(struct parser *parser)
{
    struct filter *node = NULL;

    if (++parser->nesting > MOST_NESTING) {
        error_set(parser->error, "nesting is deeper than the limit of %d", MOST_NESTING);
    } else if (parser_accept(parser, "not") || parser_accept(parser, "!")) {
        node = parse_factor(parser);
        node = node ? parent_of(NODE_NOT, node) : NULL;
    } else if (!parser_accept(parser, "(")) {
        node = parser->functions ? term_parse_test(parser) : parse_test(parser);
    } else {
        node = parser_read_to_bracket(parser);
    }
    parser->nesting--;
    return node;
}

static struct filter *parse_item(struct parser *parser, enum node_kind list)
{
    return list == NODE_ANY ? parse_list(parser, NODE_ALL) : parse_factor(parser);
}

static struct filter *parse_list(struct parser *parser, enum node_kind kind)
{
    struct filter *first = parse_item(parser, kind);
    struct filter *list = NULL;

    while (first && (parser_accept(parser, kind == NODE_ANY ? "or" : "and") ||
                     parser_accept(parser, kind == NODE_ANY ? "||" : "&&"))) {
        struct filter *next = parse_item(parser, kind);

        list = list ? list : parent_of(kind, first);
        if (!next)
            return discard(list);
        g_ptr_array_add(list->children, next);
    }
    return list ? list : first;
}

struct filter *filter_compile(const char *text, const char *const *types, GError **error)
{
    return filter_compile_terms(text, types, NULL, error);
}

struct filter *filter_compile_terms(const char *text, const char *const *types,
                                    const sb_function *functions, GError **error)
{
    struct parser parser = {
        .at = text, .culprit = text, .types = types, .functions = functions, .error = error};

    if (!g_utf8_validate(text, -1, NULL)) {
        error_set(error, "the filter is not UTF-8");
        return NULL;
    }
    struct filter *filter = parse_list(&parser, NODE_ANY);
    if (filter && *parser.at) {
        error_set(error, "expected a comparison, \"and\", \"or\" or the end");
        filter = discard(filter);
    }
    if (!filter)
        g_prefix_error(error, "column %ld: ", g_utf8_strlen(text, parser.culprit - text) + 1);
    return filter;
}
