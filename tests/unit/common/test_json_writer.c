#include "common/json_writer.h"
#include "runner.h"

static void punctuates_nested_values(void)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct json_writer json = {out};

    json_begin_object(&json, NULL);
    json_begin_array(&json, "a");
    json_put_int(&json, NULL, INT64_MIN);
    json_put_double(&json, NULL, NAN);
    json_begin_object(&json, NULL);
    json_put_members(&json, sb_str_of("{}"));
    json_end_object(&json);
    json_end_array(&json);
    json_put_key(&json, sb_str_of("\"\n"));
    json_put_string(&json, NULL, NULL);
    json_put_members(&json, sb_str_of("{\"b\":1}"));
    json_put_usd(&json, "usd", 250000);
    json_put_time(&json, "ts", 0);
    json_end_object(&json);
    CU_ASSERT_STRING_EQUAL(out->str,
                           "{\"a\":[-9223372036854775808,null,{}],\"\\\"\\n\":null,\"b\":1,"
                           "\"usd\":0.00000025,\"ts\":\"1970-01-01T00:00:00.000Z\"}");
}

static void goes_on_after_the_string_is_emptied(void)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct json_writer json = {out};

    json_begin_array(&json, NULL);
    json_put_bool(&json, NULL, true);
    g_string_truncate(out, 0);
    json_break_line(&json);
    json_put_double(&json, NULL, 0.5);
    json_end_array(&json);
    json_end_line(&json);
    json_put_uint(&json, NULL, 7);
    CU_ASSERT_STRING_EQUAL(out->str, ",\n0.5]\n7");
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(punctuates_nested_values),
    UNIT_TEST(goes_on_after_the_string_is_emptied),
    {0},
};
