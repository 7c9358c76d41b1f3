/* One quick look at a text, sixteen places at a time, which spares most texts every search. */
#include "transform/ready.h"

enum {
    WIDTH = 16,
    REACH = 4,            /* How many bytes from each place are looked at. */
    SHORTEST_ADDRESS = 6, /* a@b.cd */
    SHORTEST_KEY = 20,
};

typedef uint8_t bytes __attribute__((vector_size(WIDTH)));
typedef int8_t truths __attribute__((vector_size(WIDTH)));

static inline bytes load(const char *at)
{
    bytes loaded;

    memcpy(&loaded, at, sizeof loaded);
    return loaded;
}

static inline truths is_between(bytes c, uint8_t low, uint8_t high)
{
    return (bytes)(c - low) <= (uint8_t)(high - low);
}

/* A lane for each place, with the CLUE_... that starts there. */
static inline truths clues_at(const char *at)
{
    bytes a = load(at);
    bytes b = load(at + 1);
    bytes c = load(at + 2);
    bytes d = load(at + 3);
    truths is_escape = ((a == '\\') & (b == 'u') & (c == '0') & (d == '0')) |
                       ((a == '%') & is_between(b, '2', '7'));
    truths are_digits = is_between(a, '2', '6') & is_between(b, '0', '9') &
                        is_between(c, '0', '9') & is_between(d, '0', '9');
    truths is_prefix = (b == '-') | (b == '_') | ((a == 'I') & ((b == 'A') | (b == 'z'))) |
                       ((a == 'y') & (b == 'J')) | ((a == 'r') & (b == 'e') & (c == 'r'));

    return (is_escape & CLUE_ALL) | ((a == '@') & CLUE_AT_SIGN) | (are_digits & CLUE_DIGITS) |
           (is_prefix & CLUE_KEY_PREFIX);
}

unsigned ready_clues(sb_str text, unsigned wanted)
{
    char tail[2 * WIDTH + REACH] = {0};
    truths found = {0};
    uint64_t halves[2];
    size_t at = 0;

    if (text.len < SHORTEST_ADDRESS)
        return 0;
    if (text.len < SHORTEST_KEY)
        wanted &= ~CLUE_KEY_PREFIX;
    for (; at + WIDTH + REACH <= text.len; at += WIDTH)
        found |= clues_at(text.ptr + at);
    memcpy(tail, text.ptr + at, text.len - at);
    found |= clues_at(tail);
    memcpy(halves, &found, sizeof halves);

    uint64_t all = halves[0] | halves[1];
    all |= all >> 32;
    all |= all >> 16;
    all |= all >> 8;
    return (unsigned)all & wanted;
}
