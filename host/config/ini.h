/* Reads INI files with inih, behind a line reader that refuses whatever inih
 * would silently cut or misread. It sets none of inih's options, which only
 * Debian's build lets a program change. */
#ifndef HOST_CONFIG_INI_H
#define HOST_CONFIG_INI_H

#include "config/section.h"

#include <stdio.h>

/* Appends the sections of `stream` to `sections`; `file` names it in messages. */
bool ini_read(FILE *stream, const char *file, GPtrArray *sections, GError **error);

#endif
