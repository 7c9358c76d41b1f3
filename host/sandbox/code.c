/* What a plugin needs to run at all: the system's files, its own code and its interpreter. */
#include "base/io.h"
#include "common/command_words.h"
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

/* A link that came with the code must not open some other folder to it. */
void code_allow_found(struct sandbox *sandbox, const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK) || !g_file_test(path, G_FILE_TEST_IS_DIR))
        paths_allow(sandbox, path, MAY_READ);
}

static void allow_all_found(struct sandbox *sandbox, const char *folder, const char *pattern)
{
    g_auto(GStrv) paths = paths_find(sandbox, folder, pattern);

    for (char **path = paths; *path; path++)
        code_allow_found(sandbox, *path);
}

/* Not watched: the worker runs from a copy, and a new build waits for a reload. */
void code_allow_library(struct sandbox *sandbox, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    guint watched = sandbox->watched->len;

    paths_allow(sandbox, path, MAY_READ);
    allow_all_found(sandbox, folder, "{,lib/}lib*.so{,.*}");
    g_array_set_size(sandbox->watched, watched);
}

/* A program in PREFIX/bin has its libraries in PREFIX/lib, as in a virtual environment. */
static void allow_installation(struct sandbox *sandbox, const char *program)
{
    g_autofree char *folder = g_path_get_dirname(program);
    g_autofree char *prefix = g_path_get_dirname(folder);

    if (g_str_has_suffix(folder, "/bin"))
        allow_all_found(sandbox, prefix, "{lib,lib64,pyvenv.cfg}");
}

/* What follows #! in the file, or "". Free it. */
static char *read_interpreter(const char *path)
{
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char line[LONGEST_FIRST_LINE] = "";

    if (read(fd, line, sizeof line - 1) < 0 || !g_str_has_prefix(line, "#!"))
        return g_strdup("");
    return g_strndup(line + 2, strcspn(line + 2, "\r\n"));
}

/* The file that a command's word names, in `folder` or else on the PATH. NULL if there is none,
 * or it is private. Free it. */
static char *find_file(const struct sandbox *sandbox, const char *word, const char *folder)
{
    g_autofree char *path =
        g_path_is_absolute(word) ? g_strdup(word) : g_build_filename(folder, word, NULL);

    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        g_free(path);
        path = strchr(word, '/') ? NULL : g_find_program_in_path(word);
    }
    return path && !paths_is_private(sandbox, path) ? g_steal_pointer(&path) : NULL;
}

static void allow_file(struct sandbox *sandbox, const char *path)
{
    g_autofree char *real = realpath(path, NULL);

    if (!real)
        return;
    g_autofree char *folder = g_path_get_dirname(real);
    g_autofree char *interpreter = read_interpreter(real);

    paths_allow(sandbox, path, MAY_READ);
    /* Then a denied import names its file, instead of a module that seems to be missing. */
    paths_allow(sandbox, folder, MAY_LIST);
    modules_allow(sandbox, real, interpreter);
    allow_installation(sandbox, path);
    allow_installation(sandbox, real);
    if (has_match("\\.so(\\.|$)", real))
        code_allow_library(sandbox, real);
}

/* The line is the script's own text, so it gets programs only. */
static void allow_interpreter(struct sandbox *sandbox, const char *script, const char *folder)
{
    g_autofree char *line = read_interpreter(script);
    g_auto(GStrv) words = g_strsplit_set(line, " \t", -1);

    for (char **word = words; *word; word++) {
        g_autofree char *path = find_file(sandbox, *word, folder);

        if (path && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
            allow_file(sandbox, path);
    }
}

static void allow_word(struct sandbox *sandbox, const char *word, const char *folder)
{
    g_autofree char *path = find_file(sandbox, word, folder);

    if (!path)
        return;
    allow_file(sandbox, path);
    if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
        allow_interpreter(sandbox, path, folder);
}

/* As in `python3 -m NAME`, with that package or module in the folder. */
static void allow_main_module(struct sandbox *sandbox, const char *name, const char *folder)
{
    g_autofree char *top = g_strndup(name, strcspn(name, "."));
    g_autofree char *package = g_strconcat(top, "/", NULL);
    g_autofree char *module = g_strconcat(top, ".py", NULL);

    if (!has_match("^\\w[\\w.]*$", name))
        return;
    paths_allow(sandbox, folder, MAY_LIST);
    paths_allow_matches(sandbox, folder, package);
    allow_word(sandbox, module, folder);
}

void code_allow_command(struct sandbox *sandbox, const char *command, const char *folder)
{
    g_auto(GStrv) arguments = NULL;

    /* A library's path is not quoted. */
    allow_word(sandbox, command, folder);
    if (!g_shell_parse_argv(command, NULL, &arguments, NULL))
        return;
    g_auto(GStrv) words = command_words(arguments);

    for (char **word = words; *word; word++) {
        allow_word(sandbox, *word, folder);
        if (g_str_equal(*word, "-m") && word[1])
            allow_main_module(sandbox, word[1], folder);
    }
}
