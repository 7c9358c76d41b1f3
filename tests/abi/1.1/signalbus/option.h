/* A plugin declares each INI key that it takes. The host refuses other keys,
 * checks the values and fills in defaults before any callback runs. */
#ifndef SIGNALBUS_OPTION_H
#define SIGNALBUS_OPTION_H

#include "base.h"

/* An option's type, and the member of sb_value that holds it. `text` is set
 * for every type. */
enum {
    SB_OPT_TEXT = 0,
    SB_OPT_PATH = 1,     /* Made absolute from the INI file's folder; "-" stays "-". */
    SB_OPT_BOOL = 2,     /* `integer`: true/false, yes/no, on/off, 1/0. */
    SB_OPT_INT = 3,      /* `integer`: 0 or more. */
    SB_OPT_MONEY = 4,    /* `integer`, in picodollars: 5, 0.25, $5. */
    SB_OPT_DURATION = 5, /* `integer`, in milliseconds: 250ms, 30s, 5m, 24h, 7d. */
    SB_OPT_SIZE = 6,     /* `integer`, in bytes: 512, 64KiB, 10MB, 1GiB. */
    SB_OPT_CHOICE = 7,   /* `integer`: the place in `choices`, from 0. */
    SB_OPT_TYPES = 8,    /* A list of event types. See sb_host.on_listed. */
    SB_OPT_INSTANCE = 9, /* Since 1.1. The NAME of another [plugin NAME] of the config. */
};

/* Bits of sb_option.flags. */
enum {
    SB_OPT_REQUIRED = 1,
    SB_OPT_SECRET = 2, /* Its value never appears in the host's messages. */
    SB_OPT_FAMILY = 4, /* Stands for any number of keys NAME.SUFFIX. See sb_host.option_at. */

    /* Since 1.1. What `isolation = sandbox` lets the plugin use. It may write an SB_OPT_PATH
     * that has none of these, and a missing one is made as an empty file. */
    SB_OPT_READ_ONLY = 8, /* It only reads this path. */
    SB_OPT_SQLITE = 16,   /* The path is a database, with SQLite's own files beside it. */
    SB_OPT_CODE = 32,     /* The text is a library's path or a command, whose files it runs. */
};

/* A list of options ends with {0}. */
typedef struct sb_option {
    const char *name;     /* In lower case. */
    uint32_t type;        /* SB_OPT_TEXT... */
    uint32_t flags;       /* SB_OPT_REQUIRED... */
    const char *fallback; /* The default, as it would be typed; NULL for none. */
    const char *choices;  /* For SB_OPT_CHOICE: "text|json". */
    const char *help;     /* One sentence for `signalbus plugins NAME`. */
} sb_option;

#endif
