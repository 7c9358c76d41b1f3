#ifndef HOST_BASE_PATHS_H
#define HOST_BASE_PATHS_H

/* The path of a file that ships with the host, such as "plugins/jsonl.so":
 * beside the binary in a build tree, under lib/signalbus when installed. Free it. */
char *paths_bundled(const char *name);

#endif
