/* The modules that lie beside a script. Its folder as a whole may hold anything. */
#include "sandbox/internal.h"

#include <sys/stat.h>

#define PACKAGE_MARK "/__init__.py"

static const struct language {
    const char *script;      /* Matches a script's name, */
    const char *interpreter; /* or else its #! line. */
    const char *modules;
} languages[] = {
    {"\\.py$", "python", "{,lib/}{*.py,*" PACKAGE_MARK "}"},
    {"\\.(ba)?sh$", "\\b(ba|da)?sh\\b", "{,lib/}*.{sh,bash}"},
    {"\\.[cm]?js$", "\\bnode", "{{,lib/}*.{js,cjs,mjs},package.json,node_modules}"},
    {"\\.pl$", "\\bperl", "{*.pl,*.pm,lib/{,*/,*/*/}*.pm}"},
};

/* A file of settings can be in the script's language, too. Its mode tells if it is a secret. */
static bool is_public(const char *path)
{
    struct stat info;

    return stat(path, &info) == 0 && info.st_mode & S_IROTH;
}

static void allow_module(struct sandbox *sandbox, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);

    if (is_public(path))
        code_allow_found(sandbox, g_str_has_suffix(path, PACKAGE_MARK) ? folder : path);
}

void modules_allow(struct sandbox *sandbox, const char *script, const char *interpreter)
{
    g_autofree char *folder = g_path_get_dirname(script);

    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
        const struct language *language = &languages[i];

        if (!has_match(language->script, script) && !has_match(language->interpreter, interpreter))
            continue;
        g_auto(GStrv) modules = paths_find(sandbox, folder, language->modules);

        for (char **module = modules; *module; module++)
            allow_module(sandbox, *module);
    }
}
