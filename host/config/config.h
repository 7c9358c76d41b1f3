/* A whole configuration: the main INI file and those that it includes. */
#ifndef HOST_CONFIG_CONFIG_H
#define HOST_CONFIG_CONFIG_H

#include "base/log_format.h"
#include "config/settings.h"
#include "config/trusted.h"

#define SYSTEM_STATE_DIR "/var/lib/signalbus"

struct config {
    GPtrArray *sections;   /* Of every file, in order. */
    struct settings *host; /* See host_options. */
    GTimeZone *zone;
    const char *event_types; /* What plugins declare, for declared_use(). Interned. */
};

/* The keys of [host]. */
extern const sb_option host_options[];

/* The file to use without -c: $SIGNALBUS_CONFIG, else /etc/signalbus/signalbus.ini
 * if it exists, else the bundled one, which prints costs. Free it. */
char *config_default_path(void);

/* The same without the system's file, whose logs and ledger are the daemon's. */
char *config_default_path_for_run(void);

/* Whether the path leads to /etc/signalbus/signalbus.ini. */
bool config_is_the_systems(const char *path);

/* Checks the sections' names and all of [host]. Whoever uses another section checks its keys. */
struct config *config_load(const char *path, GError **error);

/* The same, but of [host] it reads only `include` and `timezone`, so that it
 * works without the daemon's environment. */
struct config *config_load_lenient(const char *path, GError **error);
void config_free(struct config *config);

/* The one section of a kind that takes no name; an empty one if the files have none. */
const struct section *config_section(const struct config *config, const char *kind);

/* The sections of a kind that takes a name, in order. Unref the array. */
GPtrArray *config_sections(const struct config *config, const char *kind);

/* The daemon's state folder and Unix socket. Free the results. */
char *config_state_dir(const struct settings *host);
char *config_socket(const struct settings *host);

/* These read no more of a file than it takes to find the socket or the zone, so
 * that they work without the daemon's environment. */
char *config_find_socket(const char *path, GError **error);
GTimeZone *config_find_zone(const char *path, GError **error);

/* Likewise the value of state_dir. NULL if it is not set, or cannot be read. */
char *config_find_named_state_dir(const char *path);

/* Likewise, so that even a bad config is reported in that format. Text if it cannot tell. */
enum log_format config_find_log_format(const char *path);

/* Splits a list with commas between, and makes each item absolute from the section's folder. */
char **config_path_list(const struct section *section, const char *list);

#endif
