/* A section's entries, checked against declared options and given their types.
 * The host's own sections and every plugin's go through here. */
#ifndef HOST_CONFIG_SETTINGS_H
#define HOST_CONFIG_SETTINGS_H

#include "config/section.h"

#include <signalbus/option.h>
#include <signalbus/value.h>

struct settings;

/* Refuses a key that `options` lacks, with the nearest valid name, and a bad or
 * missing value. `options` must outlive the result. */
struct settings *settings_read(const struct section *section, const sb_option *options,
                               GError **error);

/* The same, but passes over keys that `options` lacks. */
struct settings *settings_read_some(const struct section *section, const sb_option *options,
                                    GError **error);

void settings_free(struct settings *settings);

/* The value, or the default, or SB_VALUE_NULL. It lives as long as `settings`. */
sb_value settings_get(const struct settings *settings, const char *name);

/* One member of an SB_OPT_FAMILY, counted from 0; SB_VALUE_NULL past the last. */
sb_value settings_at(const struct settings *settings, const char *name, size_t index,
                     const char **suffix);

#endif
