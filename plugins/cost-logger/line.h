/* One call as one line. */
#ifndef COST_LOGGER_LINE_H
#define COST_LOGGER_LINE_H

#include <signalbus/text.h>

enum {
    COST_DECIMALS = 6
};

void line_text(GString *out, const sb_model_call_complete *call);

/* For an amendment of a call. Appends nothing if the call's line would be the same. */
void line_amendment(GString *out, const sb_amendment *amendment);

/* Appends a name as one word: "-" if it is empty, and in quotes, with escapes,
 * if it could pass for anything else. */
void line_name(GString *out, sb_str name);

#endif
