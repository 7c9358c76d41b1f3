#include "price/rates.h"
#include "runner.h"

#include <glib.h>

static const int64_t MICRO = 1000000; /* A rate of a picodollar a token. */

static struct rates flat(int64_t price)
{
    struct rates rates = {0};

    rates_set(&rates, RATE_INPUT, (struct rate){price});
    rates_set(&rates, RATE_OUTPUT, (struct rate){price});
    return rates;
}

/* With one price for all, it cannot matter which of the finer rates are given. */
static void each_token_is_billed_once(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 10000; round++) {
        int64_t price = g_rand_int_range(random, 0, 200000000);
        struct rates rates = flat(price * MICRO);
        sb_usage usage = {
            .input_tokens = g_rand_int(random),
            .cache_read_tokens = g_rand_int(random),
            .cache_write_tokens = g_rand_int(random),
            .output_tokens = g_rand_int(random),
            .reasoning_tokens = g_rand_int(random),
            .cache_write_1h_tokens = g_rand_int(random),
        };

        for (enum rate_key key = RATE_CACHE_READ; key <= RATE_REASONING; key++) {
            if (g_rand_boolean(random))
                rates_set(&rates, key, rates.of[RATE_INPUT]);
        }
        CU_ASSERT_EQUAL(rates_cost(&rates, &usage).picousd,
                        price * (usage.input_tokens + usage.cache_read_tokens +
                                 usage.cache_write_tokens + usage.output_tokens));
    }
}

static void the_highest_tier_below_all_input_prices_the_whole_call(void)
{
    const struct tier tiers[] = {{200, 3 * MICRO}, {100, 2 * MICRO}, {-1}};
    struct rates rates = flat(0);
    const int64_t rows[][2] = {{100, 10}, {101, 20}, {200, 20}, {201, 30}};

    rates_set(&rates, RATE_OUTPUT, (struct rate){MICRO, tiers});
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        sb_usage usage = {.input_tokens = rows[i][0] - 50,
                          .cache_read_tokens = 30,
                          .cache_write_tokens = 20,
                          .output_tokens = 10};

        CU_ASSERT_EQUAL(rates_cost(&rates, &usage).picousd, rows[i][1]);
    }
}

static void a_sum_past_64_bits_is_unpriced(void)
{
    struct rates rates = flat(INT64_MAX);
    struct cost largest = rates_cost(&rates, &(sb_usage){.input_tokens = MICRO});

    CU_ASSERT(largest.picousd == INT64_MAX && largest.source == SB_COST_COMPUTED);
    CU_ASSERT_EQUAL(rates_cost(&rates, &(sb_usage){.input_tokens = MICRO + 1}).source,
                    SB_COST_UNPRICED);
    CU_ASSERT_EQUAL(cost_scale(largest, MICRO * MICRO).picousd, INT64_MAX);
    CU_ASSERT_EQUAL(cost_scale(largest, MICRO * MICRO + 1).source, SB_COST_UNPRICED);
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(each_token_is_billed_once),
    UNIT_TEST(the_highest_tier_below_all_input_prices_the_whole_call),
    UNIT_TEST(a_sum_past_64_bits_is_unpriced),
    {0},
};
