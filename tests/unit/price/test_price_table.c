/* The shortcuts of a lookup against a plain search of the bundled file. */
#include "bundled.h"

static void check_name(const struct provider *provider, const char *name)
{
    const struct model *first = NULL;

    for (uint32_t i = provider->model_count; i-- > 0;) {
        if (rule_accepts(&provider->models[i].match, sb_str_of(name)))
            first = &provider->models[i];
    }
    CU_ASSERT_PTR_EQUAL(provider_find(provider, sb_str_of(name)), first);
}

static void check_names_of(const struct provider *provider, const struct rule *rule)
{
    if (rule->kind >= RULE_OR) {
        for (uint32_t i = 0; i < rule->part_count; i++)
            check_names_of(provider, &rule->parts[i]);
    } else if (rule->kind != RULE_REGEX) {
        g_autofree char *dated = g_strconcat(rule->text.ptr, "-20270131", NULL);

        check_name(provider, rule->text.ptr);
        check_name(provider, dated);
    }
}

static void the_index_finds_the_first_model_that_accepts_a_name(void)
{
    struct table *table = read_bundled();

    CU_ASSERT(table->provider_count > 0);
    for (uint32_t p = 0; p < table->provider_count; p++) {
        const struct provider *provider = &table->providers[p];

        for (uint32_t m = 0; m < provider->model_count; m++) {
            CU_ASSERT_FALSE(provider->models[m].is_unreadable);
            check_names_of(provider, &provider->models[m].match);
        }
    }
    table_free(table);
}

static void a_regex_prefix_holds_only_what_every_match_starts_with(void)
{
    static const char *const rows[][2] = {
        {"^gpt-5\\.4", "gpt-"}, {"^abc?", "ab"}, {"^ab{0,2}", "a"}, {"^ab|cd", ""}, {"abc", ""},
        {"^(?!x)", ""},         {"^", ""},       {"", ""},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        CU_ASSERT(sb_str_equal(rule_regex_prefix(sb_str_of(rows[i][0])), sb_str_of(rows[i][1])));
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(the_index_finds_the_first_model_that_accepts_a_name),
    UNIT_TEST(a_regex_prefix_holds_only_what_every_match_starts_with),
    {0},
};
