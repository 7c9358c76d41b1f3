/* Finds where each event starts and ends in a stream that arrives in pieces:
 * one to a line, pretty-printed, side by side, or in a top-level array.
 *
 * The caller keeps the bytes from `at` on, adds more, and calls again. The text
 * must have a NUL after its end. Zero a framer to start.
 */
#ifndef HOST_INPUT_FRAMER_H
#define HOST_INPUT_FRAMER_H

#include <signalbus/base.h>
#include <stdbool.h>

/* A line that starts with one of these, and goes on with a path, parts the files of a stream. */
enum {
    FRAMER_FILE = 0x1c,
    FRAMER_FILE_IN_FOLDER = 0x1d
};

static inline bool framer_starts_file(char first)
{
    return first == FRAMER_FILE || first == FRAMER_FILE_IN_FOLDER;
}

struct framer {
    uint64_t lines; /* Newlines passed. */
    bool in_array;
    bool in_object;   /* The array is a member of one, whose rest will be dropped. */
    bool mid_line;    /* Something other than white space came earlier on this line. */
    size_t indent;    /* Of the current event, if it starts its line. */
    bool spans_lines; /* The current event may. */
    bool oversized;   /* The rest of the current event is being dropped. */

    /* How far framer_scan() has come in an event that has not ended yet. */
    bool scanning;
    bool is_junk;
    bool in_string;
    size_t scanned;
    size_t depth;

    /* How far the parts of a container's line have come. See container.h. */
    size_t parts_scanned;
    unsigned open_streams;
};

struct stretch {
    const char *at;
    const char *end;
    bool is_last; /* The stream ends with it. */
};

/* Moves to the start of the next event. False if the stretch holds none. */
bool framer_seek(struct framer *framer, struct stretch *text);

/* Where the event most likely ends, found quickly; NULL if there is no guess.
 * The guess is right if the text up to it parses. */
const char *framer_guess(struct framer *framer, const struct stretch *text);

/* Where the event ends, or is cut short; NULL if that takes more text. */
const char *framer_scan(struct framer *framer, const struct stretch *text);

/* Moves past the event, which ends at `end`. */
void framer_pass(struct framer *framer, struct stretch *text, const char *end);

/* Goes on with the items of the array that opens at `bracket`, inside the current object. */
void framer_enter_list(struct framer *framer, struct stretch *text, const char *bracket);

/* Lets go of what was scanned of an event that is too large. */
void framer_drop(struct framer *framer, struct stretch *text);

#endif
