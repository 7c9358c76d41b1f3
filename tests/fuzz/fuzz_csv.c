/* The table of a lookup. */
#include "fuzz.h"
#include "transform/table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    sb_str bytes = {size ? (const char *)data : "", size};
    struct lookup_table *table =
        lookup_table_parse(bytes, (struct table_titles){"service", "labels.team"}, &error);

    g_assert(!table != !error);
    if (!table)
        return 0;
    sb_str value = lookup_table_find(table, sb_str_of("shop"));
    g_assert(!value.ptr || (value.len > 0 && g_utf8_validate_len(value.ptr, value.len, NULL)));
    lookup_table_free(table);
    return 0;
}
