#include "signature.h"

enum {
    QUOTED_BYTES = 40
};

struct parser {
    struct signature *signature;
    const char *at;
};

bool signature_refuse(struct signature *signature, const char *place, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *cause = g_strdup_vprintf(format, args);
    va_end(args);
    size_t len = *place ? 1 + strcspn(place + 1, ",()") : 0;
    g_autofree char *rest = g_utf8_make_valid(place, (gssize)MIN(len, QUOTED_BYTES));
    long column = g_utf8_strlen(signature->text, place - signature->text) + 1;

    signature->error = g_strdup_printf("column %ld: %s%s%s%s", column, *place ? "at " : "", rest,
                                       *place ? ": " : "", cause);
    return false;
}

static bool expected(struct parser *parser, const char *what)
{
    return signature_refuse(parser->signature, parser->at, "expected %s", what);
}

static void advance(struct parser *parser, size_t len)
{
    parser->at += len;
    while (g_ascii_isspace(*parser->at))
        parser->at++;
}

static bool accept(struct parser *parser, const char *token)
{
    if (!g_str_has_prefix(parser->at, token))
        return false;
    advance(parser, strlen(token));
    return true;
}

/* Whether it is a good name is for the table of types, the library or the host to say. */
static sb_str peek_word(const struct parser *parser)
{
    return (sb_str){parser->at, strcspn(parser->at, " \t\r\n(),\"")};
}

static bool read_name(struct parser *parser, const char *what, char **name)
{
    sb_str word = peek_word(parser);

    if (!g_ascii_isalpha(*word.ptr) && *word.ptr != '_')
        return expected(parser, what);
    *name = g_strndup(word.ptr, word.len);
    advance(parser, word.len);
    return true;
}

static bool read_type(struct parser *parser, const struct type **type)
{
    sb_str word = peek_word(parser);

    *type = type_named(word);
    if (!*type)
        return expected(parser, "a type: void, int, uint, long, ulong, size_t, ssize_t, int8 to "
                                "int64, uint8 to uint64, float, double, str, str? or ptr");
    advance(parser, word.len);
    return true;
}

static bool read_string(struct parser *parser, char **string)
{
    static const char escapes[] = "nrt\\\"";
    static const char meanings[] = "\n\r\t\\\"";
    char *out = *string = g_malloc0(strlen(parser->at));
    const char *at = parser->at + 1;

    for (; *at && *at != '"'; at++) {
        if (*at != '\\') {
            *out++ = *at;
            continue;
        }
        const char *escape = at[1] ? strchr(escapes, at[1]) : NULL;
        if (!escape)
            return signature_refuse(parser->signature, at, "expected \\n, \\r, \\t, \\\\ or \\\"");
        *out++ = meanings[escape - escapes];
        at++;
    }
    if (!*at)
        return signature_refuse(parser->signature, parser->at, "the quote is not closed");
    advance(parser, (size_t)(at + 1 - parser->at));
    return true;
}

static bool read_text_value(struct parser *parser, struct parameter *parameter)
{
    if (*parser->at == '"') {
        parameter->source = SOURCE_TEXT;
        return read_string(parser, &parameter->text);
    }
    parameter->source = accept(parser, "json()") ? SOURCE_JSON : SOURCE_FIELD;
    return parameter->source == SOURCE_JSON ||
           read_name(parser, "a field, \"text\", json() or null", &parameter->text);
}

static bool read_number_value(struct parser *parser, struct parameter *parameter)
{
    if (accept(parser, "len(")) {
        parameter->source = SOURCE_LENGTH;
        return read_name(parser, "a field", &parameter->text) &&
               (accept(parser, ")") || expected(parser, ")"));
    }
    if (*parser->at != '-' && !g_ascii_isdigit(*parser->at)) {
        parameter->source = SOURCE_FIELD;
        return read_name(parser, "a field, a number or len(FIELD)", &parameter->text);
    }
    const char *end = type_read_number(parameter->type, parser->at, &parameter->number);
    if (!end)
        return signature_refuse(parser->signature, parser->at,
                                "expected a decimal or 0x number that fits %s",
                                parameter->type->name);
    parameter->source = SOURCE_NUMBER;
    advance(parser, (size_t)(end - parser->at));
    return true;
}

static bool read_parameter(struct parser *parser)
{
    struct signature *signature = parser->signature;

    if (signature->count == MOST_PARAMETERS)
        return signature_refuse(signature, parser->at, "more than %d arguments", MOST_PARAMETERS);
    struct parameter *parameter = &signature->parameters[signature->count++];
    parameter->place = parser->at;
    if (!read_type(parser, &parameter->type))
        return false;
    if (parameter->type->family == FAMILY_VOID)
        return signature_refuse(signature, parameter->place, "an argument cannot be void");
    if (type_is_number(parameter->type))
        return read_number_value(parser, parameter);
    if (sb_str_equal(peek_word(parser), sb_str_of("null")))
        return accept(parser, "null");
    return parameter->type->family == FAMILY_TEXT ? read_text_value(parser, parameter)
                                                  : expected(parser, "null, the only ptr");
}

static bool read_ellipsis(struct parser *parser)
{
    struct signature *signature = parser->signature;

    if (signature->fixed || signature->count == 0)
        return signature_refuse(signature, parser->at, "... comes once, after the format");
    signature->fixed = signature->count;
    return accept(parser, "...");
}

static bool read_parameters(struct parser *parser)
{
    if (accept(parser, ")") || accept(parser, "void)"))
        return true;
    do {
        if (!(g_str_has_prefix(parser->at, "...") ? read_ellipsis(parser) : read_parameter(parser)))
            return false;
    } while (accept(parser, ","));
    return accept(parser, ")") || expected(parser, "a comma or )");
}

bool signature_parse(struct signature *signature, const char *text)
{
    struct parser parser = {signature, text};

    *signature = (struct signature){text};
    advance(&parser, 0);
    if (!read_type(&parser, &signature->result))
        return false;
    signature->name_place = parser.at;
    return read_name(&parser, "the function's name", &signature->name) &&
           (accept(&parser, "(") || expected(&parser, "(")) && read_parameters(&parser) &&
           (!*parser.at || expected(&parser, "nothing more"));
}

void signature_clear(struct signature *signature)
{
    for (size_t i = 0; i < signature->count; i++)
        g_free(signature->parameters[i].text);
    g_free(signature->name);
    g_free(signature->error);
}
