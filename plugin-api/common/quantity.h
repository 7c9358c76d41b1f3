/* Numbers with a unit, as people type them. */
#ifndef COMMON_QUANTITY_H
#define COMMON_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

/* Takes 250ms, 30s, 1.5h or 7d. The result can be added to the time, also in nanoseconds. */
bool quantity_parse_ms(const char *text, int64_t *ms);

/* Takes 512, 64KiB or 10 MB. */
bool quantity_parse_bytes(const char *text, int64_t *bytes);

#endif
