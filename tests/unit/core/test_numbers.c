/* Our fast paths for numbers and times, against the C library and GLib. */
#include "common/decimal.h"
#include "common/timestamp.h"
#include "runner.h"

#include <math.h>
#include <signalbus/text.h>

enum {
    ROUNDS = 20000
};

static int64_t random_below(GRand *random, int64_t limit)
{
    return (int64_t)(((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) % (uint64_t)limit);
}

static void money_reads_back_exactly(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = 0; i < ROUNDS; i++) {
        int64_t picousd = random_below(random, INT64_MAX >> i % 60);
        struct decimal number;
        int64_t read = -1;

        sb_text_usd(g_string_truncate(text, 0), (uint64_t)picousd, 1 + i % 12);
        CU_ASSERT(decimal_parse(sb_text_view(text), &number) &&
                  decimal_scale(number, DECIMAL_PICO, &read) && read == picousd);
    }
}

static void totals_print_past_64_bits(void)
{
    g_autoptr(GString) text = g_string_new(NULL);

    sb_text_usd(text, (sb_total)1 << 100, 6);
    CU_ASSERT_STRING_EQUAL(text->str, "1267650600228229401.496703205376");
    sb_text_uint(g_string_truncate(text, 0), (sb_total)1 << 100);
    CU_ASSERT_STRING_EQUAL(text->str, "1267650600228229401496703205376");
}

static void doubles_agree_with_strtod(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = 0; i < ROUNDS; i++) {
        double value = g_rand_double_range(random, -1, 1) * (double)(1LL << i % 62);
        double read = NAN;

        g_string_printf(text, i % 2 ? "%.*f" : "%.*e", i % 23, value);
        CU_ASSERT(decimal_to_double(sb_text_view(text), &read) && read == strtod(text->str, NULL));
        decimal_append_double(g_string_truncate(text, 0), read);
        CU_ASSERT(strtod(text->str, NULL) == read);
    }
}

static void what_is_no_whole_number_is_refused(void)
{
    const char *const bad[] = {"", "-", ".", "1e", "1.5", "1,000", "0x10", " 1", "1e19", "1e-99"};
    int64_t value;

    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        CU_ASSERT_FALSE(decimal_to_int(sb_str_of(bad[i]), &value));
    CU_ASSERT(decimal_to_int(sb_str_of("1.20e2"), &value) && value == 120);
}

static void times_agree_with_glib(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = 0; i < ROUNDS; i++) {
        int64_t ns = random_below(random, INT64_MAX - 1000000000);
        int64_t read = -1;

        sb_text_time(g_string_truncate(text, 0), ns);
        g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(ns / 1000000000);
        g_autofree char *expected = g_date_time_format(time, "%FT%T.");
        CU_ASSERT(g_str_has_prefix(text->str, expected));
        CU_ASSERT(timestamp_parse(sb_text_view(text), utc, &read) && read == ns);
    }
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(money_reads_back_exactly),  UNIT_TEST(totals_print_past_64_bits),
    UNIT_TEST(doubles_agree_with_strtod), UNIT_TEST(what_is_no_whole_number_is_refused),
    UNIT_TEST(times_agree_with_glib),     {0},
};
