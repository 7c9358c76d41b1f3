/* A table is its number of rows and then, unless that is 0, its columns. A column is its least
 * value, a byte with its width, and its rows. A number that stands alone is a byte with its
 * width, and that many bytes. All is little-endian. */
#include "ledger/packed.h"

#include <signalbus/text.h>

static size_t width_of(uint64_t value)
{
    return value ? (g_bit_storage(value) + 7) / 8 : 0;
}

static struct packed column_at(const char *bytes, size_t width, uint64_t least)
{
    uint64_t mask = width == sizeof mask ? UINT64_MAX : (UINT64_C(1) << 8 * width) - 1;

    return (struct packed){bytes, width, mask, least};
}

/* It needs room for eight bytes. */
static char *put_value(char *at, uint64_t value, size_t width)
{
    uint64_t bytes = GUINT64_TO_LE(value);

    memcpy(at, &bytes, sizeof bytes);
    return at + width;
}

static void put_number(GString *out, uint64_t value)
{
    char *at = sb_text_reserve(out, 1 + sizeof value);

    *at = (char)width_of(value);
    sb_text_end(out, put_value(at + 1, value, width_of(value)));
}

static void put_column(GString *out, const uint64_t *values, size_t count, size_t stride)
{
    uint64_t least = UINT64_MAX;
    uint64_t most = 0;

    for (size_t row = 0; row < count; row++) {
        least = MIN(least, values[row * stride]);
        most = MAX(most, values[row * stride]);
    }
    size_t width = width_of(most - least);
    put_number(out, least);
    g_string_append_c(out, (char)width);
    char *at = sb_text_reserve(out, count * width + sizeof *values);
    for (size_t row = 0; width && row < count; row++)
        at = put_value(at, values[row * stride] - least, width);
    sb_text_end(out, at);
}

void packed_write(GString *out, const uint64_t *rows, size_t count, size_t columns)
{
    put_number(out, count);
    for (size_t column = 0; count && column < columns; column++)
        put_column(out, rows + column, count, columns);
}

static struct packed take_values(const char **at, size_t count, uint64_t least)
{
    struct packed column = column_at(*at + 1, (uint8_t)(*at)[0], least);

    *at = column.bytes + count * column.width;
    return column;
}

static uint64_t take_number(const char **at)
{
    return packed_at(take_values(at, 1, 0), 0);
}

size_t packed_read(const char **at, struct packed *columns, size_t column_count)
{
    size_t count = take_number(at);

    for (size_t column = 0; column < column_count; column++) {
        uint64_t least = count ? take_number(at) : 0;

        columns[column] = count ? take_values(at, count, least) : column_at(*at, 0, 0);
    }
    return count;
}
