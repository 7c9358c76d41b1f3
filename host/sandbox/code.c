/* What a plugin needs to run at all: the system's files, its own code and its interpreter. */
#include "base/io.h"
#include "sandbox/internal.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    LONGEST_FIRST_LINE = 256
};

// clang-format off
/* Most of /etc is left out, since other programs keep their secrets there. */
static const char *const system_patterns[] = {
    "{usr,bin,sbin,lib,lib32,lib64,nix/store,proc}",
    "sys/{devices/system/cpu,fs/cgroup,kernel/mm}",
    "dev/{zero,random,urandom}",
    "etc/{ld.so.cache,localtime,timezone,locale.alias,os-release,mime.types,passwd,group}",
    "etc/{hostname,hosts,host.conf,resolv.conf,nsswitch.conf,gai.conf,services,protocols}",
    "etc/{ssl/certs,ssl/cert.pem,ssl/openssl.cnf,ca-certificates,gnutls/config,crypto-policies}",
    "etc/pki/{ca-trust,tls/certs,tls/openssl.cnf}",
    "etc/{python3*,perl,java-*}",
    NULL,
};
// clang-format on

static const char *const search_variables[] = {
    "LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONPATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "TZDIR", NULL};

static void allow_search_path(struct sandbox *sandbox, const char *list)
{
    g_auto(GStrv) paths = g_strsplit(list ? list : "", ":", -1);

    for (char **path = paths; *path; path++) {
        if (g_path_is_absolute(*path))
            paths_allow(sandbox, *path, MAY_READ);
    }
}

void code_allow_system(struct sandbox *sandbox)
{
    for (const char *const *pattern = system_patterns; *pattern; pattern++)
        paths_allow_matches(sandbox, "", *pattern);
    for (const char *const *name = search_variables; *name; name++)
        allow_search_path(sandbox, g_getenv(*name));
    paths_allow(sandbox, "/dev/null", MAY_WRITE);
    /* Programs open it again, as /dev/stdout. */
    if (!g_file_test("/proc/self/fd/1", G_FILE_TEST_IS_DIR))
        paths_allow_open(sandbox, STDOUT_FILENO, MAY_WRITE_FILE | MAY_TRUNCATE);
    if (!g_file_test("/proc/self/fd/2", G_FILE_TEST_IS_DIR))
        paths_allow_open(sandbox, STDERR_FILENO, MAY_WRITE_FILE | MAY_TRUNCATE);
    /* For its symbols in a backtrace. */
    AUTO_FD own = open("/proc/self/exe", O_PATH | O_CLOEXEC);
    paths_allow_open(sandbox, own, MAY_READ);
}

/* Not watched: the worker runs from a copy, and a new build waits for a reload. */
void code_allow_library(struct sandbox *sandbox, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    guint watched = sandbox->watched->len;

    paths_allow(sandbox, path, MAY_READ);
    paths_allow_matches(sandbox, folder, "{,lib/}lib*.so{,.*}");
    g_array_set_size(sandbox->watched, watched);
}

/* A program in PREFIX/bin has its libraries in PREFIX/lib, as in a virtual environment. */
static void allow_installation(struct sandbox *sandbox, const char *program)
{
    g_autofree char *folder = g_path_get_dirname(program);
    g_autofree char *prefix = g_path_get_dirname(folder);

    if (g_str_has_suffix(folder, "/bin"))
        paths_allow_matches(sandbox, prefix, "{lib,lib64,pyvenv.cfg}");
}

/* What follows #! in the file, or NULL. Free it. */
static char *read_interpreter(const char *path)
{
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char line[LONGEST_FIRST_LINE] = "";

    if (read(fd, line, sizeof line - 1) < 0 || !g_str_has_prefix(line, "#!"))
        return NULL;
    return g_strndup(line + 2, strcspn(line + 2, "\r\n"));
}

/* The file that a command's word names, beside the config or else on the PATH. Free it. */
static char *find_file(const struct sandbox *sandbox, const char *word)
{
    char *path = section_path(sandbox->section, word);

    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return path;
    g_free(path);
    return strchr(word, '/') ? NULL : g_find_program_in_path(word);
}

/* Returns the file's path, or NULL if the word names none that may be read. Free it. */
static char *allow_word(struct sandbox *sandbox, const char *word)
{
    g_autofree char *path = find_file(sandbox, word);
    g_autofree char *real = path ? realpath(path, NULL) : NULL;

    if (!real || paths_is_private(sandbox, real))
        return NULL;
    g_autofree char *folder = g_path_get_dirname(real);

    paths_allow(sandbox, path, MAY_READ);
    /* Then a denied import names its file, instead of a module that seems to be missing. */
    paths_allow(sandbox, folder, MAY_LIST);
    allow_installation(sandbox, path);
    allow_installation(sandbox, real);
    if (g_regex_match_simple("\\.so(\\.|$)", real, G_REGEX_RAW, 0))
        code_allow_library(sandbox, real);
    return g_steal_pointer(&path);
}

/* The line is the script's own text, so it gets programs only. */
static void allow_interpreter(struct sandbox *sandbox, const char *script)
{
    g_autofree char *line = read_interpreter(script);
    g_auto(GStrv) words = g_strsplit_set(line ? line : "", " \t", -1);

    for (char **word = words; *word; word++) {
        g_autofree char *path = find_file(sandbox, *word);

        if (path && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
            g_free(allow_word(sandbox, *word));
    }
}

/* As in `python3 -m NAME`, with that package or module beside the config. */
static void allow_module(struct sandbox *sandbox, const char *name)
{
    g_autofree char *folder = section_path(sandbox->section, ".");
    g_autofree char *pattern = g_strdup_printf("%.*s{/,.py}", (int)strcspn(name, "."), name);

    if (g_regex_match_simple("^\\w[\\w.]*$", name, G_REGEX_RAW, 0)) {
        paths_allow(sandbox, folder, MAY_LIST);
        paths_allow_matches(sandbox, folder, pattern);
    }
}

void code_allow_command(struct sandbox *sandbox, const char *command)
{
    g_auto(GStrv) words = NULL;

    /* A library's path is not quoted. */
    g_free(allow_word(sandbox, command));
    if (!g_shell_parse_argv(command, NULL, &words, NULL))
        return;
    for (char **word = words; *word; word++) {
        g_autofree char *path = allow_word(sandbox, *word);

        if (path && word == words)
            allow_interpreter(sandbox, path);
        if (g_str_equal(*word, "-m") && word[1])
            allow_module(sandbox, word[1]);
    }
}
