/* Finds the valid name that a misspelt one was meant to be. */
#ifndef COMMON_SUGGEST_H
#define COMMON_SUGGEST_H

#include <stddef.h>

/* `names` ends with NULL. Returns the nearest of them, ignoring case, or NULL
 * if there are none. `*distance`, if asked for, counts the edits between the two. */
const char *suggest_nearest(const char *word, const char *const *names, size_t *distance);

/* The end of an error message: `did you mean "x"? Valid: x, y, z`. Free it. */
char *suggest_advice(const char *word, const char *const *names);

#endif
