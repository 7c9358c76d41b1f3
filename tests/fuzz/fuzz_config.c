/* The INI reader, and each value that it finds as each type of option. */
#include "config/ini.h"
#include "config/value.h"
#include "fuzz.h"

static void parse_as_each_type(const struct section *section, const struct entry *entry)
{
    /* A fuzzer must not open whatever path it makes up. */
    if (strstr(entry->value, "${file:"))
        return;
    g_autofree char *text = value_expand(section, entry->value, NULL);

    for (uint32_t type = SB_OPT_TEXT; text && type <= SB_OPT_TYPES; type++) {
        sb_value value;

        if (value_parse(&(sb_option){.type = type, .choices = "a|b"}, text, section, &value, NULL))
            g_free((char *)value.text.ptr);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) sections = g_ptr_array_new_with_free_func((GDestroyNotify)section_free);
    FILE *stream = fmemopen((void *)data, size, "r");

    if (!stream)
        return 0;
    ini_read(stream, "fuzz.ini", sections, NULL);
    fclose(stream);
    for (guint i = 0; i < sections->len; i++) {
        g_autoptr(GBytes) packed = section_pack(sections->pdata[i]);
        struct section *section = section_unpack(packed);

        g_assert(section_equal(section, sections->pdata[i]));
        for (guint j = 0; j < section->entries->len; j++)
            parse_as_each_type(section, section->entries->pdata[j]);
        section_free(section);
    }
    return 0;
}
