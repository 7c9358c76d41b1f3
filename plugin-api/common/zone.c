#include "common/zone.h"

#include <stdbool.h>
#include <string.h>

#define MINUS_SIGN "\u2212" /* As web pages write offsets. */

/* Takes what follows the sign: H, HH, HMM, HHMM, H:MM, HH:MM or HH:MM:SS. */
static GTimeZone *parse_offset(char sign, const char *digits)
{
    bool lacks_zero = strspn(digits, G_CSET_DIGITS) % 2 == 1;
    g_autofree char *offset = g_strdup_printf("%c%s%s", sign, lacks_zero ? "0" : "", digits);

    return g_time_zone_new_identifier(offset);
}

/* Such as CET+1 or UTC2, which GLib reads in POSIX's way: as hours behind UTC. */
static bool is_posix_offset(const char *name)
{
    const char *rest = name + strspn(name, G_CSET_A_2_Z G_CSET_a_2_z);

    return strpbrk(rest, "123456789") && !rest[strspn(rest, "+-:" G_CSET_DIGITS)];
}

GTimeZone *zone_parse(const char *name)
{
    const char *rest = name;

    if (g_ascii_strcasecmp(name, "UTC") == 0)
        return g_time_zone_new_utc();
    if (g_ascii_strncasecmp(name, "UTC", 3) == 0 || g_ascii_strncasecmp(name, "GMT", 3) == 0)
        rest += 3 + strspn(name + 3, " ");
    if (*rest == '+' || *rest == '-')
        return parse_offset(*rest, rest + 1);
    if (g_str_has_prefix(rest, MINUS_SIGN))
        return parse_offset('-', rest + strlen(MINUS_SIGN));
    return is_posix_offset(name) ? NULL : g_time_zone_new_identifier(name);
}

int64_t zone_local_seconds(GTimeZone *zone, int64_t utc_s)
{
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, utc_s);

    return utc_s + g_time_zone_get_offset(zone, interval);
}
