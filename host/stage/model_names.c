#include "stage/model_names.h"

#include <glib.h>

static bool starts_with(sb_str text, sb_str start)
{
    return text.len >= start.len && g_ascii_strncasecmp(text.ptr, start.ptr, start.len) == 0;
}

static sb_str after(sb_str text, size_t len)
{
    return (sb_str){text.ptr + len, text.len - len};
}

/* Such as "-2025-08-07", "-001", "-v1:0" or "@20250929", but not "-mini" or "-5". */
static bool is_version(sb_str rest)
{
    if (rest.len == 0 || strchr("@:[", rest.ptr[0]))
        return true;
    if (rest.len < 3 || rest.ptr[0] != '-')
        return false;
    return g_ascii_isdigit(rest.ptr[2]) && (g_ascii_isdigit(rest.ptr[1]) || rest.ptr[1] == 'v');
}

/* Without what a router puts in front, or a "-latest". */
static sb_str bare(sb_str name)
{
    const sb_str latest = sb_str_of("-latest");
    const char *slash = memrchr(name.ptr, '/', name.len);

    if (slash)
        name = after(name, (size_t)(slash + 1 - name.ptr));
    if (name.len > latest.len && starts_with(after(name, name.len - latest.len), latest))
        name.len -= latest.len;
    return name;
}

static bool extends(sb_str longer, sb_str shorter)
{
    for (size_t i = 0; i + shorter.len <= longer.len; i++) {
        bool begins_name = i == 0 || longer.ptr[i - 1] == '.' || longer.ptr[i - 1] == ':';

        if (begins_name && starts_with(after(longer, i), shorter) &&
            is_version(after(longer, i + shorter.len)))
            return true;
    }
    return false;
}

bool model_names_agree(sb_str a, sb_str b)
{
    return a.len == 0 || b.len == 0 || extends(bare(a), bare(b)) || extends(bare(b), bare(a));
}

bool model_is_embedding(sb_str name)
{
    return memmem(name.ptr, name.len, "embed", strlen("embed")) != NULL;
}
