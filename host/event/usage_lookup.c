/* Finds a key's row in the tables of usage_keys.c. */
#include "base/name.h"
#include "event/usage_keys.h"

#include <glib.h>

enum {
    SLOT_BITS = 11,
    LONGEST_KEY = 128
};

static struct slot {
    const struct usage_key *row;
    enum key_table table;
} slots[1 << SLOT_BITS];

static inline size_t slot_of(enum key_table table, sb_str name)
{
    const uint8_t *bytes = (const uint8_t *)name.ptr;
    uint32_t mixed =
        (uint32_t)name.len << 24 | bytes[0] << 16 | bytes[name.len / 2] << 8 | bytes[name.len / 4];

    return (mixed + table * 977U) * 2654435761U >> (32 - SLOT_BITS);
}

__attribute__((constructor)) static void index_keys(void)
{
    for (enum key_table table = KEYS_USAGE; table < KEY_TABLES; table++) {
        for (const struct usage_key *row = usage_key_tables[table]; row->name.ptr; row++) {
            size_t slot = slot_of(table, row->name);

            while (slots[slot].row)
                slot = (slot + 1) % G_N_ELEMENTS(slots);
            slots[slot] = (struct slot){row, table};
        }
    }
}

static inline const struct usage_key *find_exact(enum key_table table, sb_str name)
{
    size_t slot = slot_of(table, name);

    while (slots[slot].row &&
           (slots[slot].table != table || !name_equal(slots[slot].row->name, name)))
        slot = (slot + 1) % G_N_ELEMENTS(slots);
    return slots[slot].row;
}

/* Only the end of a long name is kept. */
static sb_str snake_case(char out[2 * LONGEST_KEY + 1], sb_str name)
{
    size_t len = 0;
    bool follows_small = false;

    for (size_t i = name.len - MIN(name.len, LONGEST_KEY); i < name.len; i++) {
        char letter = name.ptr[i];
        bool is_capital = letter >= 'A' && letter <= 'Z';

        if (is_capital && follows_small)
            out[len++] = '_';
        out[len++] = (char)(is_capital ? letter - 'A' + 'a' : letter);
        follows_small = letter >= 'a' && letter <= 'z';
    }
    out[len] = '\0';
    return (sb_str){out, len};
}

G_GNUC_NO_INLINE static const struct usage_key *find_respelt(enum key_table table, sb_str name)
{
    char snake[2 * LONGEST_KEY + 1];
    const struct usage_key *row = find_exact(table, snake_case(snake, name));

    return row || table != KEYS_DETAILS ? row : usage_key_find(KEYS_USAGE, name);
}

const struct usage_key *usage_key_find(enum key_table table, sb_str name)
{
    if (name.len == 0)
        return NULL;
    const struct usage_key *row = find_exact(table, name);

    return row ? row : find_respelt(table, name);
}

const struct usage_key *usage_key_find_path(sb_str path)
{
    enum key_table table = KEYS_USAGE;
    const struct usage_key *row = path.len ? find_exact(table, path) : NULL;

    for (const char *dot; !row && (dot = memchr(path.ptr, '.', path.len));) {
        size_t len = (size_t)(dot - path.ptr);
        const struct usage_key *outer = usage_key_find(table, (sb_str){path.ptr, len});

        if (!outer || !outer->object)
            return NULL;
        table = outer->object;
        path = (sb_str){dot + 1, path.len - len - 1};
    }
    return row ? row : usage_key_find(table, path);
}

bool usage_key_is_no_count(enum key_table table, sb_str name)
{
    static const char *const timings[] = {"_time", "_ms", "_duration", "latency", "timestamp"};
    char snake[2 * LONGEST_KEY + 1];

    snake_case(snake, name);
    if (table == KEYS_COST && g_str_has_suffix(snake, "_cost"))
        return true;
    /* The length of a recording is billed. */
    if (strstr(snake, "audio") || strstr(snake, "video") || strstr(snake, "bill"))
        return false;
    if (strstr(snake, "_per_sec") || g_str_has_prefix(snake, "time_to_first_"))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(timings); i++) {
        if (g_str_has_suffix(snake, timings[i]))
            return true;
    }
    return false;
}
