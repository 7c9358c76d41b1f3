#include "common/json_digest.h"

#include <stdbool.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    MOST_DEPTH = 256 /* More than the host lets in. */
};

struct scan {
    const char *at;
    const char *end;
    uint64_t seed;
};

static bool is_between_values(char c)
{
    return c == ',' || c == ':' || (unsigned char)c <= ' ';
}

static bool is_closing(char c)
{
    return c == '}' || c == ']';
}

/* False at the end of the text or of the container. */
static bool find_value(struct scan *scan)
{
    while (scan->at < scan->end && is_between_values(*scan->at))
        scan->at++;
    return scan->at < scan->end && !is_closing(*scan->at);
}

static bool is_escaped(const char *quote)
{
    size_t backslashes = 0;

    while (*--quote == '\\')
        backslashes++;
    return backslashes % 2;
}

static const char *end_of_scalar(const char *at, const char *end)
{
    if (*at != '"') {
        while (at < end && !is_between_values(*at) && !is_closing(*at))
            at++;
        return at;
    }
    do
        at = memchr(at + 1, '"', (size_t)(end - at - 1));
    while (at && is_escaped(at));
    return at ? at + 1 : end;
}

static uint64_t combine(uint64_t first, uint64_t second)
{
    return XXH3_64bits_withSeed(&second, sizeof second, first);
}

static uint64_t digest_value(struct scan *scan, int depth)
{
    const char *start = scan->at;

    if ((*start != '{' && *start != '[') || depth == MOST_DEPTH) {
        scan->at = end_of_scalar(start, scan->end);
        return XXH3_64bits_withSeed(start, (size_t)(scan->at - start), scan->seed);
    }
    uint64_t digest = 0;

    scan->at++;
    while (find_value(scan)) {
        uint64_t item = digest_value(scan, depth + 1);

        if (*start == '[')
            digest = combine(digest, item);
        else if (find_value(scan))
            digest += combine(item, digest_value(scan, depth + 1));
    }
    if (scan->at < scan->end)
        scan->at++;
    return combine(scan->seed + (uint64_t)*start, digest);
}

uint64_t json_digest(sb_str json, uint64_t seed)
{
    struct scan scan = {json.ptr, json.ptr + json.len, seed};

    return find_value(&scan) ? digest_value(&scan, 0) : seed;
}
