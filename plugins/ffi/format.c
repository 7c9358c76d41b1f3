#include "format.h"

/* By the place of their format. A v in front, as in vsyslog, does not move it. */
static const char *const *const formatters[] = {
    (const char *const[]){"printf", "wprintf", "scanf", "warn", "warnx", "g_print", "g_printerr",
                          "g_printf", "g_strdup_printf", "sd_journal_send", NULL},
    (const char *const[]){"fprintf", "dprintf", "sprintf", "asprintf", "fscanf", "sscanf", "syslog",
                          "err", "errx", "__printf_chk", "g_fprintf", "sd_journal_print",
                          "sd_notifyf", NULL},
    (const char *const[]){"snprintf", "error", "__fprintf_chk", "__dprintf_chk", "__asprintf_chk",
                          "__syslog_chk", "__vsyslog_chk", "g_log", "g_logv", "pam_syslog",
                          "sd_pid_notifyf", NULL},
    (const char *const[]){"__sprintf_chk", NULL},
    (const char *const[]){"error_at_line", "__snprintf_chk", "sd_journal_print_with_location",
                          NULL},
};

/* Their first argument is a command line. */
static const char *const shells[] = {"system",
                                     "__libc_system",
                                     "popen",
                                     "_IO_popen",
                                     "wordexp",
                                     "g_spawn_command_line_sync",
                                     "g_spawn_command_line_async",
                                     NULL};

struct checker {
    struct signature *signature;
    const struct parameter *format;
    size_t next; /* The parameter that the format takes next. */
};

static bool take(struct checker *checker, sb_str conversion, const char *type_name)
{
    struct signature *signature = checker->signature;
    const struct type *wanted = type_named(sb_str_of(type_name));

    if (checker->next == signature->count)
        return signature_refuse(signature, checker->format->place, "%.*s has no argument",
                                (int)conversion.len, conversion.ptr);
    const struct parameter *parameter = &signature->parameters[checker->next++];
    const struct type *given = type_promoted(parameter->type);
    bool fits = type_is_integer(wanted) ? type_is_integer(given) && given->size == wanted->size
                                        : given->family == wanted->family;

    if (!fits)
        return signature_refuse(signature, parameter->place, "%.*s takes %s, not %s",
                                (int)conversion.len, conversion.ptr, type_name,
                                parameter->type->name);
    if (given->family == FAMILY_TEXT && (given->nullable || parameter->source == SOURCE_NULL))
        return signature_refuse(signature, parameter->place, "%.*s cannot take a null pointer",
                                (int)conversion.len, conversion.ptr);
    return true;
}

static const char *integer_for(sb_str length)
{
    static const char *const lengths[][2] = {
        {"", "int"},     {"h", "int"},   {"hh", "int"},   {"l", "long"},
        {"ll", "int64"}, {"j", "int64"}, {"z", "size_t"}, {"t", "ssize_t"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        if (sb_str_equal(length, sb_str_of(lengths[i][0])))
            return lengths[i][1];
    }
    return NULL;
}

/* The type that a conversion takes; NULL for one that we cannot serve. */
static const char *type_for(sb_str length, char letter)
{
    if (letter && strchr("diouxX", letter))
        return integer_for(length);
    if (letter && strchr("fFeEgGaA", letter))
        return length.len == 0 || sb_str_equal(length, sb_str_of("l")) ? "double" : NULL;
    if (length.len > 0)
        return NULL;
    return letter == 's' ? "str" : letter == 'c' ? "int" : letter == 'p' ? "ptr" : NULL;
}

/* Passes a width or a precision. */
static const char *skip_amount(const char *at, int *stars)
{
    if (*at != '*')
        return at + strspn(at, "0123456789");
    (*stars)++;
    return at + 1;
}

/* Returns the end of the conversion at `start`, or NULL if it is refused. */
static const char *check_conversion(struct checker *checker, const char *start)
{
    int stars = 0;
    const char *at = skip_amount(start + 1 + strspn(start + 1, "-+ #0'"), &stars);

    at = *at == '.' ? skip_amount(at + 1, &stars) : at;
    sb_str length = {at, strspn(at, "hljztLq")};
    char letter = at[length.len];
    sb_str conversion = {start, (size_t)(at + length.len - start) + (letter != '\0')};
    const char *type = type_for(length, letter);

    if (!type) {
        signature_refuse(checker->signature, checker->format->place, "%.*s %s", (int)conversion.len,
                         start,
                         letter == 'n' ? "writes to memory, so it is refused"
                                       : "is not a supported conversion; %% is a percent sign");
        return NULL;
    }
    while (stars-- > 0) {
        if (!take(checker, sb_str_of("*"), "int"))
            return NULL;
    }
    return take(checker, conversion, type) ? start + conversion.len : NULL;
}

static bool check_variadic(struct signature *signature)
{
    struct checker checker = {signature, &signature->parameters[signature->fixed - 1],
                              signature->fixed};
    const char *at = checker.format->text;

    if (checker.format->source != SOURCE_TEXT)
        return signature_refuse(signature, checker.format->place,
                                "the format must be a literal, as in str \"%%s\", ..., str FIELD");
    while ((at = strchr(at, '%'))) {
        at = at[1] == '%' || at[1] == 'm' ? at + 2 : check_conversion(&checker, at);
        if (!at)
            return false;
    }
    return checker.next == signature->count ||
           signature_refuse(signature, signature->parameters[checker.next].place,
                            "the format has no conversion for this argument");
}

/* The number of arguments up to and including the format; 0 if the function is not known. */
static size_t known_fixed(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formatters); i++) {
        if (g_strv_contains(formatters[i], *name == 'v' ? name + 1 : name))
            return i + 1;
    }
    return 0;
}

bool format_check(struct signature *signature)
{
    const char *name = signature->name;
    const struct parameter *first = signature->parameters;
    size_t fixed = known_fixed(name);

    if (g_strv_contains(shells, name) && signature->count > 0 && first->source != SOURCE_TEXT)
        return signature_refuse(signature, first->place,
                                "%s would run event text as a command; use the exec plugin", name);
    if (fixed > signature->count || (fixed && signature->fixed && signature->fixed != fixed))
        return signature_refuse(signature, signature->name_place,
                                "%s takes its format as argument %zu, and ... after that", name,
                                fixed);
    signature->fixed = MAX(signature->fixed, fixed);
    if (!signature->fixed && strstr(name, "printf"))
        return signature_refuse(signature, signature->name_place, "%s needs ... after its format",
                                name);
    return !signature->fixed || check_variadic(signature);
}
