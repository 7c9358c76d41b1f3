/* How producers spell what a usage holds. A new shape is new rows in usage_keys.c. */
#ifndef HOST_EVENT_USAGE_KEYS_H
#define HOST_EVENT_USAGE_KEYS_H

#include <signalbus/base.h>
#include <stdbool.h>

/* The tokens of one modality, as offsets from its first meaning. */
enum {
    MODAL_INPUT, /* Cached or not, but without MODAL_TOOL. */
    MODAL_CACHE_READ,
    MODAL_OUTPUT,
    MODAL_TOOL,
    MODAL_KINDS
};

/* What the value of a key tells. */
enum meaning {
    MEANS_INPUT,       /* The other keys tell whether it includes the cache. */
    MEANS_PROMPT,      /* All input, cached or not. */
    MEANS_UNCACHED,    /* Input that was neither read from the cache nor written to it. */
    MEANS_TOOL_PROMPT, /* Input that the prompt leaves out. */
    MEANS_CACHE_READ,
    MEANS_CACHE_WRITE,
    MEANS_CACHE_WRITE_5M,
    MEANS_CACHE_WRITE_1H,
    MEANS_OUTPUT,
    MEANS_REASONING, /* As a rule, a part of the output. */
    MEANS_THOUGHTS,  /* Reasoning that the output leaves out. */
    MEANS_CITATIONS, /* Left out of the output too. */
    MEANS_SEARCHES,
    MEANS_TOTAL,
    MEANS_COMPACTION_INPUT, /* Of iterations that the other counts leave out; cached or not. */
    MEANS_COMPACTION_OUTPUT,

    MEANS_TEXT,
    MEANS_AUDIO = MEANS_TEXT + MODAL_KINDS,
    MEANS_VIDEO = MEANS_AUDIO + MODAL_KINDS,
    MEANS_IMAGE = MEANS_VIDEO + MODAL_KINDS,
    MEANS_DOCUMENT = MEANS_IMAGE + MODAL_KINDS, /* Billed as images. */

    /* Units that are no tokens, held in millionths. */
    MEANS_SECONDS = MEANS_DOCUMENT + MODAL_KINDS,
    MEANS_INPUT_SECONDS,
    MEANS_CHARACTERS,
    MEANS_PAGES,
    MEANS_ANNOTATED_PAGES,
    MEANS_RERANKS,
    MEANS_SOCIAL_SEARCHES,
    MEANS_STORAGE_SEARCHES,
    MEANS_CODE_EXECUTIONS,

    /* Held in picodollars. */
    MEANS_COST,
    MEANS_UPSTREAM_COST, /* What the owner of the key pays the provider behind a gateway. */
    MEANS_NUMBERS,

    MEANS_NOTHING,   /* Free, or a part of a count that has the same rate. */
    MEANS_REQUESTS,  /* The number of calls that the usage adds up. */
    MEANS_TIER,      /* Text. */
    MEANS_CONDITION, /* Text. */
    MEANS_CURRENCY,  /* Text. */
    MEANS_DOUBT,     /* Text. */
    MEANS_SIGN,      /* A truth value that turns the row's signs on. */
    MEANS_NESTED,    /* Only an object or a list, which the row's tables read. */
    MEANS_RAW,       /* The provider's own usage object. */
    MEANS_ITERATIONS,
    MEANS_PARTS,
    MEANS_UNITS,
    MEANS_CONDITIONS,
};

/* Bits that a key shows by being there. */
enum {
    SIGN_CACHE_INSIDE = 1 << 0,     /* The input count includes the cache. */
    SIGN_CACHE_BY_MAKER = 1 << 1,   /* It does, except for Anthropic's models. */
    SIGN_REASONING_BESIDE = 1 << 2, /* The output count leaves reasoning out. */
    SIGN_ESTIMATE = 1 << 3,         /* The cost is a client library's. */
    SIGN_OWN_KEY = 1 << 4,          /* The cost is only the gateway's fee. */
    SIGN_BILLED = 1 << 5,           /* The raw counts are billed, and the others are not. */
    SIGN_UNSURE = 1 << 6,
    SIGN_STAND_IN = 1 << 7, /* Zeros stand in for counts that never came. */
    SIGN_FLEX = 1 << 8,
    SIGN_PRIORITY = 1 << 9,
    SIGN_TICKS = 1 << 10, /* This value is in 10^-10 USD. */
    SIGN_ECHO = 1 << 11,  /* This value repeats others, or a share of one. */
    SIGN_FOREIGN_MONEY = 1 << 12,
    SIGN_SHARED_CACHE_KEY = 1 << 13, /* Ours and Pydantic AI's, whose input includes the cache. */
    SIGN_NOT_OURS = 1 << 14,         /* Pydantic AI has this key, and our own form does not. */
};

/* The tables of keys: one for each kind of object or list. */
enum key_table {
    KEYS_NONE,
    KEYS_USAGE,
    KEYS_INPUT,
    KEYS_OUTPUT,
    KEYS_CACHE_READ,
    KEYS_CACHE_WRITE,
    KEYS_TOOLS,
    KEYS_SEARCH,
    KEYS_COST,
    KEYS_METADATA,
    KEYS_DETAILS, /* A key that it lacks is looked up in KEYS_USAGE. */
    KEYS_INPUT_LIST,
    KEYS_CACHE_LIST,
    KEYS_OUTPUT_LIST,
    KEYS_TOOL_LIST,
    KEY_TABLES
};

struct usage_key {
    sb_str name; /* In snake case. */
    uint8_t meaning;
    uint16_t signs;
    uint8_t object; /* The key_table of its members, if its value may be an object. */
    uint8_t list;   /* The key_table of its items' kinds, if its value may be a list. */
};

/* Takes a key in any case: snake, camel or upper. NULL if no rule knows it. */
const struct usage_key *usage_key_find(enum key_table table, sb_str name);

/* The same from KEYS_USAGE, for keys that are joined by dots. */
const struct usage_key *usage_key_find_path(sb_str path);

/* Whether a key that no table has is plainly no count, such as a timing. */
bool usage_key_is_no_count(enum key_table table, sb_str name);

/* Each table ends with a zeroed row. For usage_lookup.c. */
extern const struct usage_key *const usage_key_tables[KEY_TABLES];

#endif
