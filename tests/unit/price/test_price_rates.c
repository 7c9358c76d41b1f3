#include "bundled.h"
#include "price/bill.h"

static const int64_t MICRO = 1000000; /* A rate of a picodollar a token. */

/* Rates for input and output, with room for more. */
struct card {
    struct table *table;
    struct rate room[MOST_UNITS];
    struct rates rates;
};

static void add_rate(struct card *card, const char *unit, int64_t price)
{
    rates_add(&card->rates, (struct rate){units_find(&card->table->units, sb_str_of(unit)), price});
}

static void set_flat(struct card *card, int64_t price)
{
    card->rates = (struct rates){card->room};
    add_rate(card, "input_tokens", price);
    add_rate(card, "output_tokens", price);
}

static struct cost cost_of(const struct card *card, const sb_usage *usage)
{
    return bill_usage(&(struct terms){&card->table->units, &card->rates}, usage);
}

static sb_usage random_usage(GRand *random)
{
    return (sb_usage){
        .input_tokens = g_rand_int(random),
        .cache_read_tokens = g_rand_int(random),
        .cache_write_tokens = g_rand_int(random),
        .output_tokens = g_rand_int(random),
        .reasoning_tokens = g_rand_int(random),
        .cache_write_1h_tokens = g_rand_int(random),
    };
}

/* With one price for all, it cannot matter which of the finer rates are given. */
static void each_token_is_billed_once(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct card card = {read_bundled()};
    const struct units *units = &card.table->units;

    for (int round = 0; round < 2000; round++) {
        int64_t price = g_rand_int_range(random, 0, 200000000);
        sb_usage usage = random_usage(random);
        int64_t cached_audio = usage.cache_read_tokens / 3 + 1;
        const sb_unit audio[] = {
            {sb_str_of("input_audio_tokens"), (usage.input_tokens / 2 + cached_audio) * MICRO},
            {sb_str_of("cache_audio_read_tokens"), cached_audio * MICRO},
        };

        usage.units = audio;
        usage.unit_count = round % 2 ? G_N_ELEMENTS(audio) : 0;
        set_flat(&card, price * MICRO);
        for (uint32_t i = 0; i < units->count; i++) {
            if (units->of[i].is_tokens && g_rand_int_range(random, 0, 4) == 0)
                add_rate(&card, units->of[i].name.ptr, price * MICRO);
        }
        CU_ASSERT_EQUAL(cost_of(&card, &usage).picousd,
                        price * (usage.input_tokens + usage.cache_read_tokens +
                                 usage.cache_write_tokens + usage.output_tokens));
    }
    table_free(card.table);
}

/* A usage with named units takes the long way. */
static void a_part_with_no_rate_of_its_own_changes_nothing(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    struct card card = {read_bundled()};
    const sb_unit text = {sb_str_of("input_text_tokens"), MICRO};

    for (int round = 0; round < 2000; round++) {
        sb_usage usage = random_usage(random);

        set_flat(&card, g_rand_int(random));
        for (enum core_unit i = UNIT_CACHE_READ; i < CORE_UNITS; i++) {
            if (g_rand_boolean(random))
                add_rate(&card, card.table->units.core[i]->name.ptr, g_rand_int(random));
        }
        struct cost plain = cost_of(&card, &usage);
        usage.units = &text;
        usage.unit_count = 1;
        struct cost named = cost_of(&card, &usage);
        CU_ASSERT(named.picousd == plain.picousd && named.source == SB_COST_COMPUTED);
    }
    table_free(card.table);
}

static void the_highest_tier_below_all_input_prices_the_whole_call(void)
{
    const struct tier tiers[] = {{200, 3 * MICRO}, {100, 2 * MICRO}, {-1}};
    const int64_t rows[][2] = {{100, 10}, {101, 20}, {200, 20}, {201, 30}};
    struct card card = {read_bundled()};

    set_flat(&card, 0);
    card.room[1] = (struct rate){card.table->units.core[UNIT_OUTPUT], MICRO, tiers};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        sb_usage usage = {.input_tokens = rows[i][0] - 50,
                          .cache_read_tokens = 30,
                          .cache_write_tokens = 20,
                          .output_tokens = 10};

        CU_ASSERT_EQUAL(cost_of(&card, &usage).picousd, rows[i][1]);
    }
    table_free(card.table);
}

static void a_sum_past_64_bits_is_unpriced(void)
{
    const sb_unit audio = {sb_str_of("input_audio_tokens"), INT64_MAX};
    const sb_usage huge = {.input_tokens = 1000000000000000, .units = &audio, .unit_count = 1};
    struct card card = {read_bundled()};

    set_flat(&card, INT64_MAX);
    struct cost largest = cost_of(&card, &(sb_usage){.input_tokens = MICRO});
    CU_ASSERT(largest.picousd == INT64_MAX && largest.source == SB_COST_COMPUTED);
    CU_ASSERT_EQUAL(cost_of(&card, &(sb_usage){.input_tokens = MICRO + 1}).reason, COST_TOO_LARGE);
    CU_ASSERT_EQUAL(cost_of(&card, &huge).reason, COST_TOO_LARGE);
    cost_scale(&largest, MICRO * MICRO);
    CU_ASSERT_EQUAL(largest.picousd, INT64_MAX);
    cost_scale(&largest, MICRO * MICRO + 1);
    CU_ASSERT_EQUAL(largest.source, SB_COST_UNPRICED);
    table_free(card.table);
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(each_token_is_billed_once),
    UNIT_TEST(a_part_with_no_rate_of_its_own_changes_nothing),
    UNIT_TEST(the_highest_tier_below_all_input_prices_the_whole_call),
    UNIT_TEST(a_sum_past_64_bits_is_unpriced),
    {0},
};
