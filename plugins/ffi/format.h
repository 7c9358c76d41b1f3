/* Keeps event text from being read as a printf format or as a shell command. */
#ifndef FFI_FORMAT_H
#define FFI_FORMAT_H

#include "signature.h"

/* Checks a variadic call's format against its arguments. A function that is known to take a
 * format becomes variadic, however it was declared. False sets the signature's error. */
bool format_check(struct signature *signature);

#endif
