/* The secret of hashes that a host keeps for itself, where the config names none. */
#ifndef HOST_TRANSFORM_SECRET_H
#define HOST_TRANSFORM_SECRET_H

#include <glib.h>

#define SECRET_FILE "hash-secret"

enum {
    SECRET_SHORTEST = 16
};

/* Reads it from the state folder, and first makes both if they are missing. Free it. */
char *secret_get(const char *state_dir, GError **error);

#endif
