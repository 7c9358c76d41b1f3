/* Our values, as the GenAI conventions spell them. */
#ifndef OTLP_WORDS_H
#define OTLP_WORDS_H

#include <signalbus/event-types.h>

/* For gen_ai.operation.name. */
sb_str words_operation(sb_str model);

/* For gen_ai.provider.name; empty if neither argument tells. */
sb_str words_provider(sb_str provider, sb_str priced_as);

/* For error.type: the name of the exception that the text starts with, or else _OTHER. The rest
 * of an error may quote a prompt. */
sb_str words_error_type(sb_str error);

#endif
