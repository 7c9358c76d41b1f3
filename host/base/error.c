#include "base/error.h"

#include "base/secrets.h"

#include <errno.h>

G_GNUC_PRINTF(3, 0)
static void set_message(GError **error, int cause, const char *format, va_list args)
{
    g_autofree char *whole = g_strdup_vprintf(format, args);
    g_autofree char *message = secrets_hide(whole);

    g_set_error(error, g_quark_from_static_string("signalbus"), cause, "%s%s%s", message,
                cause ? ": " : "", cause ? g_strerror(cause) : "");
}

bool error_set(GError **error, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    set_message(error, 0, format, args);
    va_end(args);
    return false;
}

bool error_set_errno(GError **error, const char *format, ...)
{
    int cause = errno;
    va_list args;

    va_start(args, format);
    set_message(error, cause, format, args);
    va_end(args);
    return false;
}
