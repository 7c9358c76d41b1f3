/* Events that arise inside the host or its plugins. */
#ifndef HOST_INPUT_EMITTED_H
#define HOST_INPUT_EMITTED_H

#include "input/appender.h"

/* Adds one event in the wire form, which has a NUL after its end. It gets `id`
 * if it has none. Then call appender_submit(). */
void emitted_decode(struct decoder *decoder, sb_str json, sb_str id, uint32_t hops);

#endif
