/* Makes the sandbox of one worker. */
#ifndef HOST_SUPERVISE_CONFINE_H
#define HOST_SUPERVISE_CONFINE_H

#include "sandbox/sandbox.h"
#include "worker/control.h"
#include "worker/spec.h"

/* Fills in the orders' confinement, whose descriptor the caller closes. Only the plugin's code can
 * tell its options, so a worker in a narrower sandbox is asked first; `cancel` ends that one. */
struct sandbox *confine(const struct spec *spec, struct orders *orders, const atomic_bool *cancel,
                        GError **error);

#endif
