/* signalbus-symbols FILE OFFSET...: names places in code, for a backtrace. It is a program of its
 * own, so that the host neither loads libdw nor parses a plugin's debug information.
 *
 * Each pair gives one line: "FUNCTION" or "FUNCTION at FILE:LINE", then the same after a tab for
 * each function that it is inlined into. The line is empty if no symbol is known. A source file of
 * a standard library or a crate stands in <brackets>. A plugin's private copy is read from stdin.
 */
#include "worker/crash_trace.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_SECONDS = 10
};

/* Of the C++ runtime, whose header C cannot include. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

struct source_place {
    const char *file;
    int line;
};

/* A module that is open. Frames of one file mostly follow each other. */
struct code {
    const char *path;
    Dwfl *session;
    Dwfl_Module *module; /* NULL if the file cannot be read. */
};

static void code_open(struct code *code, const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};

    if (code->path && g_str_equal(code->path, path))
        return;
    dwfl_end(code->session);
    *code = (struct code){path, dwfl_begin(&callbacks)};
    int fd = crash_file_is_copy(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_NONBLOCK);
    if (fd >= 0)
        code->module = dwfl_report_elf(code->session, path, path, fd, 0, true);
    dwfl_report_end(code->session, NULL, NULL);
}

/* Not by dwfl_module_addrdie(), which needs an index that clang does not write. */
static Dwarf_Die *find_unit(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_nextcu(module, NULL, bias);

    while (unit && dwarf_haspc(unit, address - *bias) <= 0)
        unit = dwfl_module_nextcu(module, unit, bias);
    return unit;
}

/* Adds the functions under `parent` that hold the address, the innermost first. */
static void find_functions(Dwarf_Die *parent, Dwarf_Addr address, GArray *functions)
{
    Dwarf_Die die;

    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        bool holds_it = dwarf_haspc(&die, address) > 0;

        if (holds_it || tag == DW_TAG_namespace || tag == DW_TAG_structure_type)
            find_functions(&die, address, functions);
        if (holds_it && (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine))
            g_array_append_val(functions, die);
        if (functions->len > 0)
            return;
    }
}

static struct source_place find_line(Dwarf_Die *unit, Dwarf_Addr address)
{
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    struct source_place place = {dwarf_linesrc(line, NULL, NULL)};

    dwarf_lineno(line, &place.line);
    return place;
}

static struct source_place find_call(Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Files *files;
    Dwarf_Word file;
    Dwarf_Word line;

    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (struct source_place){0};
    return (struct source_place){dwarf_filesrc(files, file, NULL, NULL), (int)line};
}

/* The file's own text must not end a line or a field. */
static void print_name(const char *name)
{
    for (; *name; name++)
        putchar(g_ascii_iscntrl(*name) ? '?' : *name);
}

/* Without template arguments, which in C++ and Rust can fill a screen. */
static void print_function(const char *name)
{
    size_t len = g_str_has_prefix(name, "operator") ? strlen(name) : strcspn(name, "<");
    g_autofree char *plain = g_strndup(name, len);

    print_name(plain);
}

/* A file's name may be relative to the folder in which its unit was compiled. */
static bool is_library_source(Dwarf_Die *unit, const char *file)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    g_autofree char *path = g_build_filename(folder && *file != '/' ? folder : "", file, NULL);

    return g_regex_match_simple("^/usr/(.*/)?include/|/rust(c|c-[0-9.]+|lib)/|^/rust/deps/|"
                                "/registry/src/",
                                path, G_REGEX_RAW, 0);
}

static void print_place(Dwarf_Die *unit, struct source_place place)
{
    if (!place.file || place.line == 0)
        return;
    g_autofree char *name = g_path_get_basename(place.file);
    bool is_library = is_library_source(unit, place.file);

    fputs(is_library ? " at <" : " at ", stdout);
    print_name(name);
    printf("%s:%d", is_library ? ">" : "", place.line);
}

static bool print_from_debug_information(Dwfl_Module *module, Dwarf_Addr address)
{
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(Dwarf_Die));
    Dwarf_Addr bias;
    Dwarf_Die *unit = find_unit(module, address, &bias);

    if (!unit)
        return false;
    find_functions(unit, address - bias, functions);
    struct source_place place = find_line(unit, address - bias);
    for (guint i = 0; i < functions->len; i++) {
        Dwarf_Die *function = &g_array_index(functions, Dwarf_Die, i);
        const char *name = dwarf_diename(function);

        if (i > 0)
            putchar('\t');
        print_function(name ? name : "?");
        print_place(unit, place);
        place = find_call(unit, function);
    }
    return functions->len > 0;
}

static void print_from_symbol_table(Dwfl_Module *module, Dwarf_Addr address)
{
    GElf_Off offset;
    GElf_Sym symbol;
    const char *name = dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);

    /* In a stripped file, the nearest symbol is some other function's. */
    if (!name || offset >= symbol.st_size)
        return;
    char *plain = g_str_has_prefix(name, "_Z") ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    print_name(plain ? plain : name);
    free(plain);
}

int main(int argc, char **argv)
{
    struct code code = {0};

    alarm(MOST_SECONDS);
    for (int i = 1; i + 1 < argc; i += 2) {
        Dwarf_Addr address = g_ascii_strtoull(argv[i + 1], NULL, 0);

        code_open(&code, argv[i]);
        if (code.module && !print_from_debug_information(code.module, address))
            print_from_symbol_table(code.module, address);
        putchar('\n');
        fflush(stdout);
    }
    dwfl_end(code.session);
    return 0;
}
