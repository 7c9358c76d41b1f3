/* Reads from a shared library without loading it. */
#ifndef HOST_BASE_ELF_H
#define HOST_BASE_ELF_H

#include <glib.h>

/* The bytes of the named section. NULL if the file is no 64-bit ELF file, has
 * no such section, or has one of more than `most` bytes. */
GBytes *elf_read_section(int fd, const char *name, size_t most);

#endif
