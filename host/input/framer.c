#include "input/framer.h"

#include "base/bom.h"

#include <glib.h>

enum {
    GUESS_REACH = 4096,
    PREFIX_REACH = 256
};

enum bracket {
    OPENS_ARRAY,
    OPENS_PREFIX, /* As in [INFO] or [2027-01-31 09:30:00]. */
    UNDECIDED
};

__attribute__((noinline)) static enum bracket judge_bracket(const struct stretch *text)
{
    const char *inside = text->at + 1 + strspn(text->at + 1, " ");
    size_t len = strcspn(inside, "]{[\"\n");

    if (inside + len - text->at > PREFIX_REACH)
        return OPENS_ARRAY;
    if (inside + len == text->end && !text->is_last)
        return UNDECIDED;
    return len > 0 && inside[len] == ']' ? OPENS_PREFIX : OPENS_ARRAY;
}

/* What is left of the object is scanned as an event that is being dropped. */
__attribute__((noinline)) static void pass_bracket(struct framer *framer)
{
    framer->in_array = !framer->in_array;
    if (framer->in_object)
        *framer = (struct framer){framer->lines, .oversized = true, .scanning = true, .depth = 1};
    framer->mid_line = true;
    framer->indent = 0;
}

bool framer_seek(struct framer *framer, struct stretch *text)
{
    for (; !framer->scanning && text->at < text->end; text->at++) {
        char c = *text->at;
        size_t left = (size_t)(text->end - text->at);

        if (c == '{')
            return true;
        if (c == '\n') {
            framer->lines++;
            framer->mid_line = false;
            framer->indent = 0;
        } else if (c == ' ' || c == '\t' || c == '\r') {
            framer->indent += !framer->mid_line && c != '\r';
        } else if (c == ',') {
            framer->mid_line = true;
            framer->indent = 0;
        } else if (c == (framer->in_array ? ']' : '[')) {
            enum bracket bracket = framer->in_array ? OPENS_ARRAY : judge_bracket(text);

            if (bracket != OPENS_ARRAY)
                return bracket == OPENS_PREFIX;
            pass_bracket(framer);
        } else if (left < 3 && !text->is_last && memcmp(text->at, BYTE_ORDER_MARK, left) == 0) {
            return false;
        } else if (left >= 3 && memcmp(text->at, BYTE_ORDER_MARK, 3) == 0) {
            text->at += 2;
        } else {
            return true;
        }
    }
    return framer->scanning;
}

/* The first brace that is followed by the next event, or by the end of the array or the text. */
static const char *guess_in_array(const struct stretch *text)
{
    const char *end = text->at + MIN(text->end - text->at, GUESS_REACH);

    for (const char *at = text->at; (at = memchr(at, '}', (size_t)(end - at)));) {
        const char *next = ++at;

        while (next < end && (*next == ',' || g_ascii_isspace(*next)))
            next++;
        if (next == text->end || *next == '{' || *next == ']')
            return at;
    }
    return NULL;
}

/* The end of an object that is printed with its members indented. */
static const char *guess_pretty(const struct stretch *text, const char *newline)
{
    while (newline && (newline[1] == ' ' || newline[1] == '\t'))
        newline = memchr(newline + 1, '\n', (size_t)(text->end - newline - 1));
    return newline && newline[1] == '}' ? newline + 2 : NULL;
}

const char *framer_guess(struct framer *framer, const struct stretch *text)
{
    if (framer->scanning || *text->at != '{')
        return NULL;
    if (framer->in_array)
        return guess_in_array(text);
    /* Guessing once a line keeps a line of many events from being read many times. */
    if (framer->mid_line)
        return NULL;

    const char *newline = memchr(text->at, '\n', (size_t)(text->end - text->at));
    const char *end = newline || !text->is_last ? newline : text->end;
    if (!end)
        return NULL;
    while (end[-1] == '\r' || end[-1] == ' ' || end[-1] == ',')
        end--;
    if (end[-1] == '}')
        return end;
    framer->spans_lines = true;
    return framer->indent == 0 ? guess_pretty(text, newline) : NULL;
}

/* Text that starts no object is one bad event, up to the end of its line or item. */
static const char *scan_junk(struct framer *framer, const struct stretch *text, const char *at)
{
    bool is_item = framer->in_array && !framer_starts_file(*text->at);

    for (; at < text->end; at++) {
        bool after_zeros = *at == '{' && at > text->at && at[-1] == '\0';
        bool ends_line = *at == '\n' || (*at == '\r' && at > text->at && at[-1] == '}');

        if (ends_line || after_zeros || (is_item && (*at == ',' || *at == ']')))
            return at;
    }
    framer->scanned = (size_t)(at - text->at);
    return NULL;
}

enum next_line {
    SAME_EVENT,
    NEW_EVENT,
    UNKNOWN
};

/* An object that is indented no deeper than the open event starts a new one. */
static enum next_line look_past_newline(const struct framer *framer, const struct stretch *text,
                                        const char *newline)
{
    const char *first = newline + 1;

    if (framer_starts_file(*first))
        return NEW_EVENT;
    if (first == text->end && !text->is_last)
        return UNKNOWN;
    if (framer->in_array && framer->indent == 0)
        return framer->in_string ? NEW_EVENT : SAME_EVENT;
    while (first < text->end && (size_t)(first - newline) <= framer->indent &&
           (*first == ' ' || *first == '\t'))
        first++;
    if (first == text->end)
        return text->is_last ? NEW_EVENT : UNKNOWN;
    return *first == '{' ? NEW_EVENT : SAME_EVENT;
}

/* The next byte that matters. Most are near, where a call would cost more than the search. */
static inline const char *next_mark(const char *at, bool in_string)
{
    enum {
        OUTSIDE = 1,
        INSIDE = 2,
        NEAR = 16
    };
    static const uint8_t marks[256] = {
        ['\0'] = OUTSIDE | INSIDE, ['\n'] = OUTSIDE | INSIDE, ['"'] = OUTSIDE | INSIDE,
        ['\\'] = INSIDE,           ['{'] = OUTSIDE,           ['}'] = OUTSIDE,
        ['['] = OUTSIDE,           [']'] = OUTSIDE,
    };

    for (int i = 0; i < NEAR; i++) {
        if (marks[(unsigned char)at[i]] & (in_string ? INSIDE : OUTSIDE))
            return at + i;
    }
    return at + strcspn(at, in_string ? "\"\\\n" : "\"{}[]\n");
}

static const char *scan_value(struct framer *framer, const struct stretch *text, const char *at)
{
    for (; (at = next_mark(at, framer->in_string)) < text->end; at++) {
        if (*at == '\n') {
            enum next_line next = look_past_newline(framer, text, at);

            if (next == NEW_EVENT)
                return at;
            if (next == UNKNOWN)
                break;
            framer->in_string = false;
        } else if (*at == '\\') {
            if (at + 1 == text->end)
                break;
            at += at[1] != '\n';
        } else if (*at == '"') {
            framer->in_string = !framer->in_string;
            if (framer->depth == 0 && !framer->in_string)
                return at + 1;
        } else if (*at == '{' || *at == '[') {
            framer->depth++;
        } else if (*at != '\0' && (framer->depth == 0 || --framer->depth == 0)) {
            return at + 1;
        }
    }
    framer->scanned = (size_t)(at - text->at);
    return NULL;
}

const char *framer_scan(struct framer *framer, const struct stretch *text)
{
    if (!framer->scanning) {
        char first = *text->at;

        framer->scanning = true;
        framer->is_junk = first != '{' && !(framer->in_array && (first == '[' || first == '"'));
        framer->in_string = false;
        framer->scanned = framer->depth = 0;
    }
    const char *at = text->at + framer->scanned;
    const char *end = framer->is_junk ? scan_junk(framer, text, at) : scan_value(framer, text, at);
    return end || !text->is_last ? end : text->end;
}

static void count_lines(struct framer *framer, const char *at, const char *end)
{
    for (; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        framer->lines++;
}

void framer_pass(struct framer *framer, struct stretch *text, const char *end)
{
    if (framer->scanning || framer->in_array || framer->spans_lines)
        count_lines(framer, text->at, end);
    framer->scanning = framer->oversized = framer->spans_lines = false;
    framer->mid_line = true;
    text->at = end;
}

void framer_enter_list(struct framer *framer, struct stretch *text, const char *bracket)
{
    count_lines(framer, text->at, bracket);
    *framer = (struct framer){framer->lines, .in_array = true, .in_object = true, .mid_line = true};
    text->at = bracket + 1;
}

void framer_drop(struct framer *framer, struct stretch *text)
{
    /* The last zero of a hole stays, since an event may come right after it. */
    size_t kept = framer->scanned > 0 && text->at[framer->scanned - 1] == '\0';
    const char *end = text->at + framer->scanned - kept;

    count_lines(framer, text->at, end);
    text->at = end;
    framer->scanned = kept;
    framer->oversized = true;
}
