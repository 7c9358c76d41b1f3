#include "expr/filter.h"
#include "fuzz.h"

static void match(const sb_event *event, const void *filter)
{
    struct scratch *scratch = scratch_new();

    filter_matches(filter, event, scratch);
    scratch_free(scratch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid((const char *)data, (gssize)size);
    g_autoptr(GError) error = NULL;
    struct filter *filter =
        filter_compile(text, size % 2 ? NULL : (const char *[]){"Mine", 0}, &error);

    g_assert(!filter != !error);
    fuzz_each_event(match, filter);
    filter_free(filter);
    return 0;
}
