/* Unix stream sockets at paths of any length. Both return -1 with errno set. */
#ifndef HOST_BASE_UNIX_H
#define HOST_BASE_UNIX_H

int unix_connect(const char *path);

/* For its owner alone. It replaces a socket that nothing listens on. */
int unix_listen(const char *path);

#endif
