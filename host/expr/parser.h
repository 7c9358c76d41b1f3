/* A filter that is being read. Shared by filter.c and terms.c only. */
#ifndef HOST_EXPR_PARSER_H
#define HOST_EXPR_PARSER_H

#include "expr/tree.h"

struct parser {
    const char *at;
    const char *culprit; /* Where an error points. */
    const char *const *types;
    const sb_function *functions; /* NULL where fields are compared. */
    int nesting;
    GError **error;
};

struct comparison {
    const char *spelling; /* NULL if there was none. */
    enum node_kind kind;
    unsigned mask;
};

/* Skips spaces, and then `token` if it is next. */
bool parser_accept(struct parser *parser, const char *token);
const struct comparison *parser_read_comparison(struct parser *parser);

/* Reads a filter and the ")" after it. */
struct filter *parser_read_to_bracket(struct parser *parser);

/* Reads the comparison of a term with a number. */
struct filter *term_parse_test(struct parser *parser);
void term_free(sb_term *term);

#endif
