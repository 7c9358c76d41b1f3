#include "expr/template.h"
#include "fuzz.h"

static void render(const sb_event *event, const void *tmpl)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct scratch *scratch = scratch_new();

    for (uint32_t escape = SB_ESCAPE_NONE; escape <= SB_ESCAPE_MARKUP; escape++)
        template_render(out, tmpl, event, escape, scratch);
    scratch_free(scratch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid((const char *)data, (gssize)size);
    g_autoptr(GError) error = NULL;
    sb_template *tmpl = template_compile(text, NULL, &error);

    g_assert(!tmpl != !error);
    if (tmpl) {
        fuzz_each_event(render, tmpl);
        template_free(tmpl);
    }
    return 0;
}
