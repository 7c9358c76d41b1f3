/* A stored cell is varints: the five ids; the run's length, and its bytes; a
 * mask of the sums that are not zero, and those sums; and for each list of
 * durations its length, and its bytes. High bits of the mask announce further
 * ids, which follow it, so a key can grow and old cells still read. */
#include "ledger/cell.h"

#include <signalbus/text.h>

enum {
    LONGEST_VARINT = 19,
    FEW_DURATIONS = 16,
    RANDOM_DIGITS = 16,
    MASK_HAS_NOTE = 1 << 20,
    PER_DECADE = 900, /* 100 to 999 */
};

void duration_pack(int64_t microseconds, uint8_t bytes[2])
{
    uint64_t digits = (uint64_t)microseconds;
    uint64_t decades = 0;
    bool round_up = false;

    for (; digits >= 1000; digits /= 10, decades++)
        round_up = digits % 10 >= 5;
    /* 999 rounded up has the same code as 100 in the next decade. */
    uint64_t code = decades * PER_DECADE + digits + round_up;
    bytes[0] = (uint8_t)(code >> 8);
    bytes[1] = (uint8_t)code;
}

static uint64_t duration_unpack(uint64_t code)
{
    uint64_t unit = 1;

    for (; code >= 1000; code -= PER_DECADE)
        unit *= 10;
    return code * unit;
}

/* One pass of a radix sort: orders the pairs by their byte at `place`, and keeps ties in order. */
static void sort_by_byte(const uint8_t *from, uint8_t *to, size_t len, size_t place)
{
    size_t starts[UINT8_MAX + 2] = {0};

    for (size_t i = 0; i < len; i += 2)
        starts[from[i + place] + 1] += 2;
    for (size_t byte = 0; byte < UINT8_MAX; byte++)
        starts[byte + 1] += starts[byte];
    for (size_t i = 0; i < len; i += 2) {
        size_t *start = &starts[from[i + place]];

        *start += 2;
        memcpy(to + *start - 2, from + i, 2);
    }
}

static int compare_packed(const void *a, const void *b)
{
    return memcmp(a, b, 2);
}

void durations_sort(struct durations durations)
{
    if (durations.len > FEW_DURATIONS * 2) {
        g_autofree uint8_t *spare = g_malloc(durations.len);

        sort_by_byte(durations.bytes, spare, durations.len, 1);
        sort_by_byte(spare, durations.bytes, durations.len, 0);
    } else if (durations.len > 0) {
        qsort(durations.bytes, durations.len / 2, 2, compare_packed);
    }
}

uint64_t durations_percentile(struct durations sorted, unsigned percent)
{
    size_t rank = (sorted.len / 2 * percent + 99) / 100;
    const uint8_t *packed = sorted.bytes + 2 * (rank - 1);

    return duration_unpack((unsigned)packed[0] << 8 | packed[1]);
}

bool run_id_is_random(sb_str id)
{
    size_t digits = 0;

    for (size_t i = id.len; i-- > 0 && digits < RANDOM_DIGITS;) {
        if (g_ascii_isxdigit(id.ptr[i]))
            digits++;
        else if (id.ptr[i] != '-')
            break;
    }
    return digits == RANDOM_DIGITS;
}

static void put_number(GString *out, sb_total value)
{
    char *at = sb_text_reserve(out, LONGEST_VARINT);

    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at++ = (char)value;
    sb_text_end(out, at);
}

static void put_bytes(GString *out, const void *bytes, size_t len)
{
    put_number(out, len);
    sb_text_add(out, bytes, len);
}

void cell_encode(const struct cell *cell, GString *out)
{
    const struct cell_key *key = &cell->key;
    const int64_t ids[] = {key->model, key->tool, key->agent, key->service, key->labels};
    unsigned mask = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        put_number(out, (uint64_t)ids[i]);
    put_bytes(out, key->run.ptr, key->run.len);
    for (int sum = 0; sum < SUMS; sum++)
        mask |= (unsigned)(cell->sums[sum] != 0) << sum;
    put_number(out, mask | (key->note ? MASK_HAS_NOTE : 0));
    if (key->note)
        put_number(out, (uint64_t)key->note);
    for (; mask; mask &= mask - 1)
        put_number(out, cell->sums[__builtin_ctz(mask)]);
    for (int timed = 0; timed < TIMED_KINDS; timed++)
        put_bytes(out, cell->durations[timed].bytes, cell->durations[timed].len);
}

struct cell_input {
    const uint8_t *at;
    const uint8_t *end;
    bool malformed;
};

static inline sb_total take_number(struct cell_input *input)
{
    uint64_t low = 0;
    int shift = 0;

    if (input->at < input->end && *input->at < 0x80)
        return *input->at++;
    /* Nearly all fit 63 bits, which are much quicker to shift. */
    for (; shift < 63 && input->at < input->end; shift += 7) {
        low |= (uint64_t)(*input->at & 0x7f) << shift;
        if (*input->at++ < 0x80)
            return low;
    }
    for (sb_total value = low; shift < 128 && input->at < input->end; shift += 7) {
        value |= (sb_total)(*input->at & 0x7f) << shift;
        if (*input->at++ < 0x80)
            return value;
    }
    input->malformed = true;
    return 0;
}

static inline sb_str take_bytes(struct cell_input *input)
{
    size_t len = (size_t)take_number(input);

    if (len > (size_t)(input->end - input->at)) {
        input->malformed = true;
        len = 0;
    }
    input->at += len;
    return (sb_str){len ? (const char *)input->at - len : NULL, len};
}

bool cell_decode(sb_str *rest, struct cell *cell)
{
    struct cell_input input = {(const uint8_t *)rest->ptr, (const uint8_t *)rest->ptr + rest->len};

    cell->key.model = (int64_t)take_number(&input);
    cell->key.tool = (int64_t)take_number(&input);
    cell->key.agent = (int64_t)take_number(&input);
    cell->key.service = (int64_t)take_number(&input);
    cell->key.labels = (int64_t)take_number(&input);
    cell->key.run = take_bytes(&input);
    unsigned mask = (unsigned)take_number(&input);
    cell->key.note = mask & MASK_HAS_NOTE ? (int64_t)take_number(&input) : 0;
    memset(cell->sums, 0, sizeof cell->sums);
    for (mask &= (1U << SUMS) - 1; mask; mask &= mask - 1)
        cell->sums[__builtin_ctz(mask)] = take_number(&input);
    for (int timed = 0; timed < TIMED_KINDS; timed++) {
        sb_str bytes = take_bytes(&input);

        cell->durations[timed] = (struct durations){(uint8_t *)bytes.ptr, bytes.len};
        input.malformed |= bytes.len % 2;
    }
    *rest = (sb_str){(const char *)input.at, (size_t)(input.end - input.at)};
    return !input.malformed;
}
