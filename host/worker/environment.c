#include "worker/environment.h"

#include "config/private.h"

#include <fnmatch.h>
#include <unistd.h>

// clang-format off
/* Programs need these, and they hold no secrets. That a path names ${HOME} takes it from nobody. */
static const char *const ordinary[] = {
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "PWD", "HOSTNAME", "TERM", "TMPDIR", "XDG_*",
    "LANG", "LANGUAGE", "LC_*", "TZ", "TZDIR", "RES_OPTIONS",
    "STATE_DIRECTORY", "LOGS_DIRECTORY", "JOURNAL_STREAM", "SIGNALBUS_CONFIG",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "PYTHONPATH", "LD_LIBRARY_PATH", "LD_PRELOAD",
    "*SAN_OPTIONS", "*SAN_SYMBOLIZER_PATH", "G_SLICE", "G_DEBUG", "GLIBC_TUNABLES", NULL,
};
// clang-format on

/* What systemd says to the host alone. */
static const char *const hosts_own[] = {"CREDENTIALS_DIRECTORY", "NOTIFY_SOCKET", NULL};

static char *name_of(const char *variable)
{
    return g_strndup(variable, strcspn(variable, "="));
}

static bool is_ordinary(const char *name)
{
    for (const char *const *pattern = ordinary; *pattern; pattern++) {
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    }
    return false;
}

char **environment_for(const struct section *section, bool with_unused)
{
    g_autoptr(GHashTable) own = private_variables_of(section);
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();

    for (char **variable = environ; *variable; variable++) {
        g_autofree char *name = name_of(*variable);
        bool is_unused = !private_has_variable(name) && !g_strv_contains(hosts_own, name);

        if (g_hash_table_contains(own, name) || is_ordinary(name) || (with_unused && is_unused))
            g_strv_builder_add(kept, *variable);
    }
    return g_strv_builder_end(kept);
}

bool environment_check_list(const struct section *section, GError **error)
{
    g_auto(GStrv) names = private_listed_variables(section);

    for (char **name = names; *name; name++) {
        if ((*name)[strspn(*name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_")])
            return section_error(section, "env", error,
                                 "env: expected the names of variables with commas between, such "
                                 "as API_KEY, REGION");
    }
    return true;
}

void environment_conceal(void)
{
    for (char **variable = environ; *variable; variable++) {
        g_autofree char *name = name_of(*variable);
        char *original = *variable;

        if (is_ordinary(name))
            continue;
        /* Interned, since it must last as long as the process. */
        *variable = (char *)g_intern_string(original);
        explicit_bzero(original, strlen(original));
    }
}
