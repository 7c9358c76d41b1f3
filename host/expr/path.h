/* A field named by a user: "model", "usage.output_tokens", "labels.team",
 * "input.filters.lang.0", or "extra.NAME" for one that we do not know. */
#ifndef HOST_EXPR_PATH_H
#define HOST_EXPR_PATH_H

#include <glib.h>
#include <signalbus/host.h>

/* Holds what look-ups in one event make. For one thread at a time. */
struct scratch;
struct field;

struct scratch *scratch_new(void);
void scratch_free(struct scratch *scratch);

/* Call it before each event. It ends the life of earlier values. */
void scratch_reset(struct scratch *scratch);

/* A copy that ends with a NUL, and lives until the reset. */
sb_str scratch_keep(struct scratch *scratch, sb_str text);

/* `types` lists the types that it will be used on; NULL stands for all. A name
 * that none of them has is refused, unless one is a type of the user's own. */
sb_field *path_compile(const char *name, const char *const *types, GError **error);
void path_free(sb_field *path);

const char *path_name(const sb_field *path);

/* The SB_VALUE_... of a built-in field, and SB_VALUE_NULL for any other. */
int64_t path_kind(const sb_field *path);

/* The built-in field that it is, or is inside; otherwise NULL. */
const struct field *path_field(const sb_field *path);

/* SB_VALUE_NULL if the event lacks the field. Text ends with a NUL if the event's own does. */
sb_value path_get(const sb_field *path, const sb_event *event, struct scratch *scratch);

/* The length of the name that `text` starts with, or 0. */
size_t path_length(const char *text);

#endif
