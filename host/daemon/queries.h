/* GET /metrics, and the paths that plugins serve. */
#ifndef HOST_DAEMON_QUERIES_H
#define HOST_DAEMON_QUERIES_H

#include "server/request.h"

/* It waits up to two seconds from the request's arrival for the plugins. */
void queries_answer(struct request *request, void *daemon);

/* The same for a plugin's question, whose names have been through the transforms already. */
void queries_answer_plugin(struct request *request, void *daemon);

/* Its path and parameters, as question_ask() takes them. */
GString *queries_words(const struct request *request);

#endif
