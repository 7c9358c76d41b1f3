/* The C face of simdjson's first stage, which checks UTF-8 and strings and
 * finds where each token starts.
 *
 * Its second stage is not used. That refuses a whole document for one integer
 * beyond 64 bits, half a surrogate pair or NaN, all of which producers send;
 * and it keeps no number's text, from which we read money exactly.
 */
#ifndef HOST_JSON_TOKENS_H
#define HOST_JSON_TOKENS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tokenizer;

struct tokens {
    const uint32_t *offsets; /* `count` of them, then the text's length. */
    uint32_t count;
};

struct tokenizer *tokenizer_new(void);
void tokenizer_free(struct tokenizer *tokenizer);

/* Returns NULL, or why the text is not JSON. It reads nothing past `len`. The
 * tokens live until the next call. */
const char *tokenizer_run(struct tokenizer *tokenizer, const char *text, size_t len,
                          struct tokens *tokens);

#ifdef __cplusplus
}
#endif

#endif
