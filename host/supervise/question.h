/* HTTP requests that a plugin answers. Any thread may ask. */
#ifndef HOST_SUPERVISE_QUESTION_H
#define HOST_SUPERVISE_QUESTION_H

#include "supervise/instance.h"

enum {
    QUESTION_MAX_SIZE = 16 << 10
};

/* What an answer may need from the host; see sb_host.look_up. It runs on the asker's thread. */
struct look_up {
    void (*run)(const char *target, GString *out, void *data);
    void *data;
};

struct answer {
    struct instance *instance;
    uint64_t id;
    struct look_up look_up; /* The asker may set it before answer_wait(). */
    char *wanted;           /* The target that the worker waits for. */
    unsigned http_status;   /* 0 while there is none. */
    char *content_type;
    char **headers; /* Lines without their ends. May be NULL. */
    GString *body;
    char *plugin; /* The name of the instance, which a reload may free before the answer. */
};

/* `words` is a path, then names and values, each with a NUL. NULL if the instance
 * does not serve that path, or `only` names another; otherwise answer_wait() must follow, and
 * the instance is not closed before that has returned. */
struct answer *question_ask(struct instance *instance, const char *only, const GString *words);

/* If the worker is down or does not answer by the deadline, the answer is a 503. */
void answer_wait(struct answer *answer, int64_t deadline_ms);
void answer_free(struct answer *answer);

#endif
