/* Reads INI files with inih, behind a line reader that refuses whatever inih
 * would silently cut or misread. */
#ifndef HOST_CONFIG_INI_H
#define HOST_CONFIG_INI_H

#include "config/section.h"

#include <stdio.h>

/* Appends the sections of `stream` to `sections`; `file` names it in messages.
 * For one thread at a time, since inih's settings are global. */
bool ini_read(FILE *stream, const char *file, GPtrArray *sections, GError **error);

#endif
