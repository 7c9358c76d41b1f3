/* The pages that plugins serve to browsers. See sb_host.serve_pages. */
#ifndef HOST_DAEMON_PAGES_H
#define HOST_DAEMON_PAGES_H

#include "daemon/daemon.h"
#include "server/request.h"

/* It waits for nothing, so the loop may call it. */
bool pages_exist(const char *path, void *daemon);

void pages_answer(struct request *request, void *daemon);

/* For a command: appends the page at `path`. Any answer but a 200 is an error. */
bool pages_fetch_for_owner(struct daemon *daemon, const char *path, GString *out, GError **error);

#endif
