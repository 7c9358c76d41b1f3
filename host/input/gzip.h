/* Reads gzip from a descriptor, a piece at a time. Members that follow each other
 * read as one text. For one thread at a time. */
#ifndef HOST_INPUT_GZIP_H
#define HOST_INPUT_GZIP_H

#include <signalbus/base.h>
#include <stdbool.h>
#include <sys/types.h>

struct gzip;

bool gzip_is_compressed(sb_str start);

/* Borrows `fd`, and copies `start`, which is what was already read from it. */
struct gzip *gzip_new(int fd, sb_str start);

/* Takes NULL. */
void gzip_free(struct gzip *gzip);

/* As read(). It fails with ENODATA if the input ends within a member, and with
 * EBADMSG if it is damaged, once it has given all the text before that. */
ssize_t gzip_read(struct gzip *gzip, char *text, size_t len);

#endif
