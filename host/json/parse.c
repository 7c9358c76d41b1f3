/* Checks the order of simdjson's tokens and lays them out as values. */
#include "json/parser.h"
#include "json/tokens.h"

/* Enough for the densest event, and bounds the values' memory at 128 MiB. */
enum {
    MOST_TOKENS = 16 << 20
};

const char JSON_NO_MEMORY[] = "there is no memory to parse it";

struct walk {
    const char *text;
    const char *end;
    const uint32_t *token;
    const uint32_t *tokens_end;
    const char *backslash; /* The next one, or `end`. */
    struct json *out;
    bool has_nonfinite;
};

static inline char peek(const struct walk *walk)
{
    return walk->token < walk->tokens_end ? walk->text[*walk->token] : '\0';
}

static inline bool accept(struct walk *walk, char expected)
{
    bool found = peek(walk) == expected;

    walk->token += found;
    return found;
}

/* Takes a token that is not punctuation, without the white space after it. */
static inline sb_str take_token(struct walk *walk)
{
    const char *start = walk->text + walk->token[0];
    const char *end = walk->text + walk->token[1];

    walk->token++;
    while (G_UNLIKELY((unsigned char)end[-1] <= ' ') &&
           (end[-1] == ' ' || end[-1] == '\n' || end[-1] == '\r' || end[-1] == '\t'))
        end--;
    return (sb_str){start, (size_t)(end - start)};
}

static inline const char *find_backslash(const char *from, const char *end)
{
    const char *found = memchr(from, '\\', (size_t)(end - from));

    return found ? found : end;
}

static inline bool is_escape_letter(char c)
{
    return c == 'n' || c == '"' || c == 'u' || c == '\\' || c == 't' || c == 'r' || c == '/' ||
           c == 'b' || c == 'f';
}

/* Checks the escapes that start before `stop`. `at` is in no escape, or at the start of one. */
static bool check_escapes(const char *at, const char *stop)
{
    for (; at < stop && (at = find_backslash(at, stop)) < stop; at += 2) {
        if (!is_escape_letter(at[1]))
            return false;
        for (int i = 2; at[1] == 'u' && i < 6; i++) {
            if (!g_ascii_isxdigit(at[i]))
                return false;
        }
    }
    return true;
}

typedef char block __attribute__((vector_size(16)));

/* Marks each backslash in the block that has none of the usual letters after it. */
static inline block odd_escapes(const char *at)
{
    block here;
    block next;

    memcpy(&here, at, sizeof here);
    memcpy(&next, at + 1, sizeof next);
    return (here == '\\') & ~((next == 'n') | (next == '"') | (next == 't') | (next == '\\'));
}

static inline bool has_only_usual_escapes(const char *at, size_t len)
{
    block odd = {0};
    uint64_t halves[2];

#pragma GCC unroll 4
    for (size_t done = 0; done < len; done += sizeof odd)
        odd |= odd_escapes(at + done);
    memcpy(halves, &odd, sizeof halves);
    return (halves[0] | halves[1]) == 0;
}

/* The first of a row of backslashes always starts an escape. */
static const char *before_backslashes(const char *at)
{
    while (at[-1] == '\\')
        at--;
    return at;
}

/* Checks as many whole steps as lie before `quote`. Returns their end; NULL if an escape is bad. */
static inline const char *check_in_steps(const char *at, const char *quote, size_t step)
{
    for (; (size_t)(quote - at) >= step; at += step) {
        if (!has_only_usual_escapes(at, step) && !check_escapes(before_backslashes(at), at + step))
            return NULL;
    }
    return at;
}

/* Checks the escapes from `at` up to `quote`. Returns the next backslash after them, or `end`;
 * NULL if one is bad. Source code in a string has too many to look at one by one. */
__attribute__((noinline)) static const char *skip_escapes(const char *at, const char *quote,
                                                          const char *end)
{
    at = check_in_steps(at, quote, 4 * sizeof(block));
    if (at)
        at = check_in_steps(at, quote, sizeof(block));
    return at && check_escapes(before_backslashes(at), quote) ? find_backslash(quote, end) : NULL;
}

static inline const char *take_string(struct walk *walk)
{
    sb_str token = take_token(walk);
    const char *quote = token.ptr + token.len - 1;
    bool escaped = walk->backslash < quote;

    *walk->out++ = (struct json){token.ptr + 1, (uint32_t)token.len - 2,
                                 escaped ? JSON_ESCAPED_STRING : JSON_STRING, 1};
    if (escaped && !(walk->backslash = skip_escapes(walk->backslash, quote, walk->end)))
        return "a string has a bad escape";
    return NULL;
}

/* Returns the end of at least one digit, or NULL. */
static inline const char *skip_digits(const char *at, const char *end)
{
    const char *first = at;

    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at > first ? at : NULL;
}

static inline bool is_number(sb_str token)
{
    const char *end = token.ptr + token.len;
    const char *at = token.ptr + (*token.ptr == '-');

    at = at < end && *at == '0' ? at + 1 : skip_digits(at, end);
    if (at && at < end && *at == '.')
        at = skip_digits(at + 1, end);
    if (at && at < end && (*at == 'e' || *at == 'E'))
        at = skip_digits(at + 1 + (end - at > 1 && (at[1] == '+' || at[1] == '-')), end);
    return at == end;
}

static inline bool is_word(sb_str token, const char *word)
{
    return sb_str_equal(token, sb_str_of(word));
}

static inline const char *take_scalar(struct walk *walk)
{
    sb_str token = take_token(walk);
    enum json_kind kind;

    if (is_number(token)) {
        kind = JSON_NUMBER;
    } else if (is_word(token, "true") || is_word(token, "false")) {
        kind = JSON_BOOL;
    } else if (is_word(token, "null")) {
        kind = JSON_NULL;
    } else if (is_word(token, "NaN") || is_word(token, "Infinity") || is_word(token, "-Infinity")) {
        kind = JSON_NONFINITE;
        walk->has_nonfinite = true;
    } else {
        return "expected a value";
    }
    *walk->out++ = (struct json){token.ptr, (uint32_t)token.len, kind, 1};
    return NULL;
}

static inline const char *take_key(struct walk *walk)
{
    const char *cause = peek(walk) == '"'
                            ? take_string(walk)
                            : "expected a key in double quotes after each { and comma";

    return cause || accept(walk, ':') ? cause : "expected a colon after a key";
}

/* The containers that are open. The first is a stand-in for the document. */
struct nesting {
    struct json *open[JSON_MAX_DEPTH + 1];
    struct json **innermost;
};

static inline const char *open_container(struct walk *walk, struct nesting *nesting)
{
    const char *start = walk->text + *walk->token++;

    if (nesting->innermost == nesting->open + JSON_MAX_DEPTH)
        return "nesting is deeper than the limit of 128";
    *walk->out = (struct json){start, 0, *start == '{' ? JSON_OBJECT : JSON_ARRAY, 0};
    *++nesting->innermost = walk->out++;
    return NULL;
}

static inline bool close_container(struct walk *walk, struct nesting *nesting)
{
    struct json *container = *nesting->innermost;

    if (!accept(walk, container->kind == JSON_OBJECT ? '}' : ']'))
        return false;
    container->len = (uint32_t)(walk->text + walk->token[-1] + 1 - container->text);
    container->span = (uint32_t)(walk->out - container);
    nesting->innermost--;
    return true;
}

/* A loop, not recursion, so that the walk stays in registers. */
static inline const char *take_document(struct walk *walk)
{
    struct nesting nesting;
    const char *cause;

    for (nesting.innermost = nesting.open;;) {
        char first = peek(walk);
        bool opens = first == '{' || first == '[';

        if (first == '"')
            cause = take_string(walk);
        else if (opens)
            cause = open_container(walk, &nesting);
        else
            cause = first ? take_scalar(walk) : "expected a value";
        if (cause)
            return cause;

        if (!opens || close_container(walk, &nesting)) {
            while (nesting.innermost > nesting.open && !accept(walk, ',')) {
                if (!close_container(walk, &nesting))
                    return "expected a comma or a closing bracket";
            }
            if (nesting.innermost == nesting.open)
                return walk->token == walk->tokens_end ? NULL : "there is text after the value";
        }
        if ((*nesting.innermost)->kind == JSON_OBJECT && (cause = take_key(walk)))
            return cause;
    }
}

static void forget_texts(struct json_parser *parser)
{
    if (parser->full_blocks->len)
        g_ptr_array_set_size(parser->full_blocks, 0);
    parser->block_used = 0;
}

static bool make_room(struct json_parser *parser, size_t token_count)
{
    /* Each value comes with a token of punctuation, but for brackets that never close. */
    size_t needed = token_count / 2 + JSON_MAX_DEPTH + 2;

    if (needed > parser->capacity) {
        g_free(parser->values);
        parser->values = g_try_new(struct json, needed + needed / 4);
        parser->capacity = parser->values ? needed + needed / 4 : 0;
    }
    forget_texts(parser);
    return parser->values != NULL;
}

__attribute__((flatten)) const struct json *json_parse(struct json_parser *parser, sb_str text,
                                                       const char **cause)
{
    struct tokens tokens;

    if ((*cause = tokenizer_run(parser->tokenizer, text.ptr, text.len, &tokens)))
        return NULL;
    if (tokens.count > MOST_TOKENS) {
        *cause = "it has more than the limit of 8 million values";
        return NULL;
    }
    if (!make_room(parser, tokens.count)) {
        *cause = JSON_NO_MEMORY;
        return NULL;
    }

    struct walk walk = {
        .text = text.ptr,
        .end = text.ptr + text.len,
        .token = tokens.offsets,
        .tokens_end = tokens.offsets + tokens.count,
        .backslash = find_backslash(text.ptr, text.ptr + text.len),
        .out = parser->values,
    };
    *cause = take_document(&walk);
    parser->has_nonfinite = walk.has_nonfinite;
    return *cause ? NULL : parser->values;
}

const struct json *json_adopt(struct json_parser *parser, const struct json *root)
{
    forget_texts(parser);
    parser->has_nonfinite = false;
    for (const struct json *value = root; value < root + root->span; value++)
        parser->has_nonfinite |= value->kind == JSON_NONFINITE;
    return root;
}

struct json_parser *json_parser_new(void)
{
    struct json_parser *parser = g_new0(struct json_parser, 1);

    parser->tokenizer = tokenizer_new();
    parser->full_blocks = g_ptr_array_new_with_free_func(g_free);
    return parser;
}

void json_parser_free(struct json_parser *parser)
{
    if (!parser)
        return;
    tokenizer_free(parser->tokenizer);
    g_ptr_array_unref(parser->full_blocks);
    g_free(parser->block);
    g_free(parser->values);
    g_free(parser);
}

size_t json_parser_size(const struct json_parser *parser)
{
    return parser->capacity * (sizeof *parser->values + 2 * sizeof(uint32_t)) + parser->block_size;
}
