/* The ffi plugin's signatures. A format that is accepted must mean the same to the C library. */
#include "ffi/format.h"

#include <printf.h>

static bool agrees(int wanted, const struct type *given)
{
    if (wanted & PA_FLAG_PTR)
        return false;
    switch (wanted & ~PA_FLAG_MASK) {
    case PA_INT:
    case PA_CHAR:
        return type_is_integer(given) &&
               given->size ==
                   (wanted & (PA_FLAG_LONG | PA_FLAG_LONG_LONG) ? sizeof(long) : sizeof(int));
    case PA_DOUBLE:
        return given->family == FAMILY_REAL && !(wanted & PA_FLAG_LONG_DOUBLE);
    case PA_STRING:
        return given->family == FAMILY_TEXT;
    default:
        return wanted == PA_POINTER && given->family == FAMILY_POINTER;
    }
}

static void compare_with_libc(const struct signature *signature)
{
    const struct parameter *format = &signature->parameters[signature->fixed - 1];
    int wanted[MOST_PARAMETERS];

    g_assert(format->source == SOURCE_TEXT);
    size_t count = parse_printf_format(format->text, MOST_PARAMETERS, wanted);
    g_assert(count == signature->count - signature->fixed);
    for (size_t i = 0; i < count; i++)
        g_assert(agrees(wanted[i], type_promoted(format[1 + i].type)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    struct signature signature;
    bool accepted = signature_parse(&signature, text) && format_check(&signature);

    g_assert(accepted == !signature.error);
    if (accepted && signature.fixed)
        compare_with_libc(&signature);
    signature_clear(&signature);
    return 0;
}
