/* Whole reads and writes. Each returns false with errno set. */
#ifndef HOST_BASE_IO_H
#define HOST_BASE_IO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Also waits for a descriptor that another process made non-blocking. */
bool io_write(int fd, const void *data, size_t len);
bool io_write_at(int fd, const void *data, size_t len, uint64_t offset);

/* An early end of file is ENODATA. */
bool io_read(int fd, void *data, size_t len);
bool io_read_at(int fd, void *data, size_t len, uint64_t offset);

/* Whether `fd` has something to read within `timeout_ms`; -1 waits for ever. */
bool io_readable(int fd, int timeout_ms);

/* Makes the folder's entries durable. */
bool io_sync_folder(const char *path);

/* Makes a private folder and its missing parents, and makes each durable in its parent. */
bool io_make_folder(const char *path);

/* Whether this user can make files in the folder, after making it if need be. */
bool io_can_write_in(const char *folder);

/* The bytes that can still be written to the file system of `fd`; UINT64_MAX if that is unknown. */
uint64_t io_free_space(int fd);

/* Closes `*fd` if it is open, and sets it to -1. */
void io_close(int *fd);

/* Declares a descriptor that is closed at the end of its scope. */
#define AUTO_FD __attribute__((cleanup(io_close))) int

/* Zeroed memory that a child can map through `*fd`. NULL with errno set. */
void *io_shared_new(const char *name, size_t size, int *fd);

#endif
