/* What the host assumes of simdjson's first stage, which is no public interface of that library. */
#include "runner.h"
#include "json/tokens.h"

#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

static void each_token_is_found_and_then_the_end(void)
{
    static const char text[] = "{\"a\\\"{\": [NaN, 123456789012345678901234567890,\"\\ud800\"] } ";
    static const uint32_t expected[] = {0, 1, 7, 9, 10, 13, 15, 45, 46, 54, 56, sizeof text - 1};
    struct tokenizer *tokenizer = tokenizer_new();
    struct tokens tokens;

    CU_ASSERT_PTR_NULL_FATAL(tokenizer_run(tokenizer, text, strlen(text), &tokens));
    CU_ASSERT_EQUAL_FATAL(tokens.count, G_N_ELEMENTS(expected) - 1);
    CU_ASSERT_EQUAL(memcmp(tokens.offsets, expected, sizeof expected), 0);
    tokenizer_free(tokenizer);
}

static void a_refusal_has_its_cause_and_harms_no_later_text(void)
{
    static const char *const cases[][2] = {
        {"\"\xff\"", "the text is not UTF-8"},
        {"[\"a", "a string is not closed"},
        {"\"a\tb\"", "a string holds a raw control character"},
        {" \n", "the text is empty"},
        {"", "the text is empty"},
    };
    struct tokenizer *tokenizer = tokenizer_new();
    struct tokens tokens;

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *cause = tokenizer_run(tokenizer, cases[i][0], strlen(cases[i][0]), &tokens);

        CU_ASSERT_EQUAL(g_strcmp0(cause, cases[i][1]), 0);
        CU_ASSERT_PTR_NULL(tokenizer_run(tokenizer, "[]", 2, &tokens));
        CU_ASSERT_EQUAL(tokens.count, 2);
    }
    tokenizer_free(tokenizer);
}

/* Each text ends where an unreadable page starts, and the longest outgrow the first capacity. */
static void nothing_past_the_end_is_read(void)
{
    size_t page = (size_t)getpagesize();
    size_t room = 4 * page;
    char *map = mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct tokenizer *tokenizer = tokenizer_new();
    struct tokens tokens;

    CU_ASSERT_EQUAL_FATAL(mprotect(map + room, page, PROT_NONE), 0);
    memset(map, '[', room);
    for (size_t len = 1; len <= room; len += len < 300 ? 1 : 997) {
        CU_ASSERT_PTR_NULL_FATAL(tokenizer_run(tokenizer, map + room - len, len, &tokens));
        CU_ASSERT_EQUAL_FATAL(tokens.count, len);
        CU_ASSERT_EQUAL(tokens.offsets[len], len);
    }
    tokenizer_free(tokenizer);
    munmap(map, room + page);
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(each_token_is_found_and_then_the_end),
    UNIT_TEST(a_refusal_has_its_cause_and_harms_no_later_text),
    UNIT_TEST(nothing_past_the_end_is_read),
    {0},
};
