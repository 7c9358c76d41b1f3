/* Tells an agent over HTTP whether it may go on. */
#ifndef BUDGET_ANSWER_H
#define BUDGET_ANSWER_H

#include <signalbus/plugin.h>

/* A responder, whose `user` is the books. */
sb_status answer_question(const sb_host *host, void *user);

/* For /v1/budget/rule: what a question to this budget has to name. */
sb_status answer_rule(const sb_host *host, void *user);

#endif
