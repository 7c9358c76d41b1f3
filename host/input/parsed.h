/* The records of some text, parsed before the text's turn to be decoded has come.
 *
 * What a record means may depend on all that came before it, as in a session. Its JSON does not,
 * and parsing that is most of the work. For one thread at a time.
 */
#ifndef HOST_INPUT_PARSED_H
#define HOST_INPUT_PARSED_H

#include "json/json.h"

struct parsed {
    struct json_parser *parser;
    GArray *values; /* Those of each record, one record after another. */
    size_t next;
};

struct parsed parsed_new(void);
void parsed_clear(struct parsed *parsed);

/* Replaces what it holds with the records of `text`, up to the first that is not plainly one.
 * The text has a NUL after its end, and must stay where it is. */
void parsed_fill(struct parsed *parsed, sb_str text);

/* The root of `record`, which is a part of that text; NULL if it was not parsed.
 * Ask in the order of the text. */
const struct json *parsed_find(struct parsed *parsed, sb_str record);

#endif
