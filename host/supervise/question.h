/* HTTP requests that a plugin answers. Any thread may ask. */
#ifndef HOST_SUPERVISE_QUESTION_H
#define HOST_SUPERVISE_QUESTION_H

#include "supervise/instance.h"

enum {
    QUESTION_MAX_SIZE = 16 << 10
};

struct answer {
    struct instance *instance;
    uint64_t id;
    unsigned http_status; /* 0 while there is none. */
    char *content_type;
    GString *body;
    char *plugin; /* The name of the instance, which a reload may free before the answer. */
};

/* `words` is a path, then names and values, each with a NUL. NULL if the instance
 * does not serve that path, or `only` names another; otherwise answer_wait() must follow. */
struct answer *question_ask(struct instance *instance, const char *only, const GString *words);

/* If the worker is down or does not answer by the deadline, the answer is a 503. */
void answer_wait(struct answer *answer, int64_t deadline_ms);
void answer_free(struct answer *answer);

#endif
