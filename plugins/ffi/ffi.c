/* Calls a function of a shared library with fields of each event. A library does not record its
 * functions' types, so only the user can make the signature true. */
#include "argument.h"
#include "format.h"
#include "rule.h"

#include <dlfcn.h>
#include <errno.h>
#include <ffi.h>
#include <link.h>
#include <stdio.h>
#include <stdio_ext.h>

static const sb_option options[] = {
    {.name = "library",
     .flags = SB_OPT_REQUIRED | SB_OPT_CODE,
     .help = "A system library's name, such as libc.so.6, or a path with a slash in it."},
    {.name = "call",
     .flags = SB_OPT_REQUIRED,
     .help = "The function with its arguments, as in: int record(str model, double cost_usd)."},
    {.name = "on", .type = SB_OPT_TYPES, .help = "The types to call it for; by default, all."},
    {.name = "fail_if", .help = "Results that set the event aside, as in: < 0."},
    {.name = "retry_if", .help = "Results that ask for the call again; tested before fail_if."},
    {.name = "escape",
     .type = SB_OPT_CHOICE,
     .choices = "line|none",
     .fallback = "line",
     .help = "Whether control characters in a field's text are spelt out, as in \\n."},
    {.name = "folder",
     .type = SB_OPT_PATH,
     .flags = SB_OPT_READ_ONLY,
     .fallback = ".",
     .help = "Where a relative path to the library starts."},
    {0},
};

struct call {
    struct signature signature;
    struct rule fail_if;
    struct rule retry_if;
    void *function;
    ffi_cif interface;
    struct argument arguments[MOST_PARAMETERS];
    ffi_type *types[MOST_PARAMETERS];
    void *values[MOST_PARAMETERS];
};

/* libffi widens a small integer to a whole register. */
union result {
    ffi_sarg with_sign;
    ffi_arg without_sign;
    float single;
    double real;
};

_Static_assert(sizeof(ffi_arg) == sizeof(uint64_t), "a register must hold any integer");

static ffi_type *libffi_type(const struct type *type)
{
    static ffi_type *const by_size[][sizeof(uint64_t) + 1] = {
        [FAMILY_VOID] = {&ffi_type_void},
        [FAMILY_SIGNED] = {[1] = &ffi_type_sint8,
                           [2] = &ffi_type_sint16,
                           [4] = &ffi_type_sint32,
                           [8] = &ffi_type_sint64},
        [FAMILY_UNSIGNED] = {[1] = &ffi_type_uint8,
                             [2] = &ffi_type_uint16,
                             [4] = &ffi_type_uint32,
                             [8] = &ffi_type_uint64},
        [FAMILY_REAL] = {[4] = &ffi_type_float, [8] = &ffi_type_double},
        [FAMILY_TEXT] = {[8] = &ffi_type_pointer},
        [FAMILY_POINTER] = {[8] = &ffi_type_pointer},
    };

    return by_size[type->family][type->size];
}

static sb_status judge(const sb_host *host, const struct call *call, union result result, int cause)
{
    const struct type *type = call->signature.result;
    number value = type->family == FAMILY_SIGNED ? (number)result.with_sign
                   : type->family != FAMILY_REAL ? (number)result.without_sign
                   : type->size == sizeof(float) ? (number)result.single
                                                 : (number)result.real;
    sb_status status = rule_matches(&call->retry_if, value)  ? SB_RETRY
                       : rule_matches(&call->fail_if, value) ? SB_FAIL
                                                             : SB_OK;
    char shown[G_ASCII_DTOSTR_BUF_SIZE];

    if (status == SB_OK)
        return SB_OK;
    g_snprintf(shown, sizeof shown, type_is_integer(type) ? "%.0Lf" : "%Lg", value);
    const char *pointer = value == 0 ? "null" : "a pointer";
    return host->fail(host, status, "%s returned %s%s%s", call->signature.name,
                      type_is_number(type) ? shown : pointer, cause ? "; errno: " : "",
                      cause ? g_strerror(cause) : "");
}

static sb_status call_function(const sb_host *host, const sb_event *event, void *user)
{
    struct call *call = user;
    union result result = {0};

    for (size_t i = 0; i < call->signature.count; i++) {
        if (argument_fill(host, &call->arguments[i], event) != SB_OK)
            return SB_FAIL;
    }
    errno = 0;
    ffi_call(&call->interface, FFI_FN(call->function), &result, call->values);
    int cause = errno;
    /* What it printed must be out before the event is acknowledged. */
    if (__fpending(stdout) > 0 && fflush(stdout) != 0)
        return host->fail(host, SB_FAIL, "cannot write to stdout: %s", g_strerror(errno));
    return call->fail_if.orders || call->retry_if.orders ? judge(host, call, result, cause) : SB_OK;
}

static bool is_variable(void *address)
{
    const ElfW(Sym) *symbol = NULL;
    Dl_info info;

    return dladdr1(address, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
           ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT;
}

/* The library stays loaded, as it may have started threads. */
static sb_status find_function(const sb_host *host, struct call *call)
{
    const char *library = host->option(host, "library").text.ptr;
    const char *name = call->signature.name;
    g_autofree char *nearby =
        g_build_filename(host->option(host, "folder").text.ptr, library, NULL);
    bool is_path = strchr(library, '/');
    void *handle = dlopen(is_path && *library != '/' ? nearby : library, RTLD_NOW | RTLD_LOCAL);
    struct link_map *loaded;

    if (!handle && !is_path && g_file_test(nearby, G_FILE_TEST_IS_REGULAR))
        return host->fail(host, SB_FAIL, "library: %s; did you mean ./%s?", dlerror(), library);
    if (!handle)
        return host->fail(host, SB_FAIL, "library: %s", dlerror());
    if (dlinfo(handle, RTLD_DI_LINKMAP, &loaded) == 0)
        host->watch_code(host, loaded->l_name);
    call->function = dlsym(handle, name);
    if (!call->function || is_variable(call->function))
        return host->fail(host, SB_FAIL, "call: %s has no function %s", library, name);
    return SB_OK;
}

static sb_status bind_arguments(const sb_host *host, struct call *call)
{
    struct signature *signature = &call->signature;
    ffi_type *result = libffi_type(signature->result);
    unsigned count = (unsigned)signature->count;

    for (size_t i = 0; i < count; i++) {
        if (argument_bind(host, &call->arguments[i], signature, i) != SB_OK)
            return SB_FAIL;
        call->types[i] = libffi_type(call->arguments[i].passed_as);
        call->values[i] = &call->arguments[i].value;
    }
    ffi_status status =
        signature->fixed
            ? ffi_prep_cif_var(&call->interface, FFI_DEFAULT_ABI, (unsigned)signature->fixed, count,
                               result, call->types)
            : ffi_prep_cif(&call->interface, FFI_DEFAULT_ABI, count, result, call->types);
    return status == FFI_OK ? SB_OK : host->fail(host, SB_FAIL, "call: libffi cannot make it");
}

static void call_free(struct call *call)
{
    for (size_t i = 0; i < call->signature.count; i++)
        argument_clear(&call->arguments[i]);
    signature_clear(&call->signature);
    g_free(call);
}

static struct call *call_new(const sb_host *host)
{
    struct call *call = g_new0(struct call, 1);
    struct signature *signature = &call->signature;

    if (!signature_parse(signature, host->option(host, "call").text.ptr) ||
        !format_check(signature))
        host->fail(host, SB_FAIL, "call: %s", signature->error);
    else if (bind_arguments(host, call) == SB_OK &&
             rule_read(host, "fail_if", signature->result, &call->fail_if) == SB_OK &&
             rule_read(host, "retry_if", signature->result, &call->retry_if) == SB_OK &&
             find_function(host, call) == SB_OK)
        return call;
    call_free(call);
    return NULL;
}

static sb_status check(const sb_host *host)
{
    struct call *call = call_new(host);

    if (!call)
        return SB_FAIL;
    call_free(call);
    return SB_OK;
}

static sb_status init(const sb_host *host, void **user)
{
    *user = call_new(host);
    return *user ? host->on_listed(host, call_function, *user) : SB_FAIL;
}

static sb_status fini(const sb_host *host, void *user, int32_t finished)
{
    call_free(user);
    return SB_OK;
}

SB_PLUGIN(.name = "ffi", .help = "Calls a function of a shared library with event fields.",
          .options = options, .check = check, .init = init, .fini = fini);
