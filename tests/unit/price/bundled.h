#ifndef TESTS_UNIT_PRICE_BUNDLED_H
#define TESTS_UNIT_PRICE_BUNDLED_H

#include "price/table.h"
#include "runner.h"

static inline struct table *read_bundled(void)
{
    g_autofree char *text = NULL;
    size_t len = 0;

    CU_ASSERT_FATAL(g_file_get_contents(BUNDLED_PRICES, &text, &len, NULL));
    struct table *table = table_read((sb_str){text, len}, "prices.json", sb_str_of("{}"), NULL);
    g_assert_nonnull(table);
    return table;
}

#endif
