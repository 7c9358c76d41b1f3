/* The files that a worker runs besides its plugin's own, as they were when it named them. */
#ifndef HOST_SUPERVISE_CODE_FILES_H
#define HOST_SUPERVISE_CODE_FILES_H

#include "supervise/instance.h"

void code_files_add(struct instance *instance, const char *path);

/* A file that is gone counts as unchanged, since no new worker could run it. */
bool code_files_changed(struct instance *instance);

#endif
