/* What the host itself reads from a [plugin NAME] section. */
#ifndef HOST_WORKER_SPEC_H
#define HOST_WORKER_SPEC_H

#include "config/settings.h"

#include <signalbus/event.h>

/* The keys that every instance takes. */
extern const sb_option instance_options[];
bool spec_is_host_key(const char *name);

struct spec {
    struct section *section;
    struct settings *settings;
    const char *name;
    char *path; /* Of the plugin's file. */
    int64_t timeout_ms;
    bool threaded;
    bool sandboxed;
    uint64_t memory_limit; /* 0 for none. */
    char **environment;
    const char *timezone; /* Of [host], interned; NULL if it is not set. */

    /* A copy of that file, so that writing over it harms no worker. */
    int image_fd;
    sb_key digest;
    bool image_is_pinned;
};

/* Copies the section. Does not touch the plugin's file. */
struct spec *spec_new(const struct section *section, GError **error);

/* Copies the plugin's file too. */
struct spec *spec_load(const struct section *section, GError **error);
/* Does that for a spec from spec_new(). Until then its `image_fd` is -1. */
bool spec_load_image(struct spec *spec, GError **error);
void spec_free(struct spec *spec);

/* Call it before a thread loads the copy. The loader knows a library by the
 * descriptor's number for ever, so each distinct build keeps one. For one thread
 * at a time. */
void spec_pin_image(struct spec *spec);

bool spec_equal(const struct spec *a, const struct spec *b);

/* A hash of the section without its name, by which a renamed one is known. It is stored. */
uint64_t spec_identity(const struct spec *spec);

/* An instance's name is also a folder's, and appears in metrics. */
bool spec_check_name(const char *name, GError **error);

/* The bundled plugins' names, sorted. */
char **spec_bundled_names(void);

#endif
