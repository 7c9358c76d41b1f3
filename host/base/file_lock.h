/* Descriptors that hold a flock(). A child that a plugin forks would share the
 * lock and could keep it for ever, so these are closed in such a child. */
#ifndef HOST_BASE_FILE_LOCK_H
#define HOST_BASE_FILE_LOCK_H

void file_lock_keep_from_forks(int fd);

/* As io_close(), for a descriptor that may have been given to the function above. */
void file_lock_close(int *fd);

#endif
