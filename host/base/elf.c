#include "base/elf.h"

#include <elf.h>
#include <stdbool.h>
#include <unistd.h>

enum {
    LARGEST_TABLE = 8 << 20 /* Of section headers, or of their names. */
};

/* A NUL follows the bytes. NULL unless all are there. */
static void *read_part(int fd, uint64_t offset, uint64_t size, size_t most)
{
    if (size > most)
        return NULL;
    g_autofree char *bytes = g_malloc0(size + 1);
    if (pread(fd, bytes, size, (off_t)offset) != (ssize_t)size)
        return NULL;
    return g_steal_pointer(&bytes);
}

static bool has_sections(const Elf64_Ehdr *file)
{
    return memcmp(file->e_ident, ELFMAG, SELFMAG) == 0 && file->e_ident[EI_CLASS] == ELFCLASS64 &&
           file->e_shentsize == sizeof(Elf64_Shdr) && file->e_shstrndx < file->e_shnum;
}

static bool find_section(int fd, const char *name, Elf64_Shdr *found)
{
    Elf64_Ehdr file;

    if (pread(fd, &file, sizeof file, 0) != sizeof file || !has_sections(&file))
        return false;
    g_autofree Elf64_Shdr *sections =
        read_part(fd, file.e_shoff, file.e_shnum * sizeof *sections, LARGEST_TABLE);
    if (!sections)
        return false;
    const Elf64_Shdr *table = &sections[file.e_shstrndx];
    g_autofree char *names = read_part(fd, table->sh_offset, table->sh_size, LARGEST_TABLE);
    for (size_t i = 0; names && i < file.e_shnum; i++) {
        if (sections[i].sh_name < table->sh_size &&
            g_str_equal(names + sections[i].sh_name, name)) {
            *found = sections[i];
            return true;
        }
    }
    return false;
}

GBytes *elf_read_section(int fd, const char *name, size_t most)
{
    Elf64_Shdr section;

    if (!find_section(fd, name, &section))
        return NULL;
    void *bytes = read_part(fd, section.sh_offset, section.sh_size, most);
    return bytes ? g_bytes_new_take(bytes, section.sh_size) : NULL;
}
