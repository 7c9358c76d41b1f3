#include "input/prefix.h"

#include "common/timestamp.h"

enum {
    TIME_REACH = 256,
    DATE_LENGTH = sizeof "2027-01-31" - 1,
    SHORTEST_TIME = sizeof "2027-01-31T09:30" - 1
};

static const char *find_object(const char *at, const char *end)
{
    for (; (at = memchr(at, '{', (size_t)(end - at))); at++) {
        const char *next = at + 1;

        while (next < end && *next == ' ')
            next++;
        if (next < end && *next == '"')
            return at;
    }
    return NULL;
}

/* A line that was commented out, or the rest of an event that lost its start. */
static bool is_no_prefix(sb_str prefix)
{
    return prefix.len == 0 || *prefix.ptr == '#' || *prefix.ptr == '"' ||
           (prefix.len > 1 && memcmp(prefix.ptr, "//", 2) == 0) ||
           memmem(prefix.ptr, prefix.len, "\":", 2);
}

/* Such as a colour code or "(app.py:12)", but not the start of more JSON that was cut short. */
static bool is_suffix(sb_str rest)
{
    return rest.len == 0 || (*rest.ptr != ',' && !memchr(rest.ptr, '{', rest.len));
}

sb_str prefix_skip(sb_str line)
{
    const char *end = line.ptr + line.len;
    const char *object = find_object(line.ptr, end);

    if (!object || is_no_prefix((sb_str){line.ptr, (size_t)(object - line.ptr)}))
        return (sb_str){0};
    const char *brace = memrchr(object, '}', (size_t)(end - object));
    if (!brace || !is_suffix((sb_str){brace + 1, (size_t)(end - brace - 1)}))
        return (sb_str){0};
    return (sb_str){object, (size_t)(brace + 1 - object)};
}

static const char *skip_time(const char *at, const char *end)
{
    while (at < end && (g_ascii_isdigit(*at) || (*at && strchr(":.,+-Z", *at))))
        at++;
    while (!g_ascii_isalnum(at[-1]))
        at--;
    return at;
}

/* Where a zone ends that follows the time after a space, or NULL. */
static const char *skip_zone(const char *at, const char *end)
{
    if (end - at >= 4 && memcmp(at, " UTC", 4) == 0)
        return at + 4;
    if (end - at >= 6 && at[0] == ' ' && (at[1] == '+' || at[1] == '-') && g_ascii_isdigit(at[2]))
        return skip_time(at + 2, end);
    return NULL;
}

static bool starts_date(const char *at)
{
    return g_ascii_isdigit(at[0]) && (at[4] == '-' || at[4] == '/') && at[7] == at[4] &&
           at[DATE_LENGTH + 3] == ':';
}

int64_t prefix_time(sb_str prefix, GTimeZone *zone)
{
    const char *end = prefix.ptr + MIN(prefix.len, TIME_REACH);
    int64_t ns;

    for (const char *at = prefix.ptr; end - at >= SHORTEST_TIME; at++) {
        if (!starts_date(at))
            continue;
        const char *time_end = skip_time(at + DATE_LENGTH + 1, end);
        const char *zone_end = skip_zone(time_end, end);
        if ((zone_end && timestamp_parse((sb_str){at, (size_t)(zone_end - at)}, zone, &ns)) ||
            timestamp_parse((sb_str){at, (size_t)(time_end - at)}, zone, &ns))
            return ns;
    }
    return 0;
}
