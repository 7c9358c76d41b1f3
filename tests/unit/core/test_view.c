/* The text of a file that is being written. */
#include "follow/view.h"
#include "runner.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>

static const char LINE[] = "{\"type\":\"T\"}\n";

static size_t gzip_line(char *packed, size_t room)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    size_t len = libdeflate_gzip_compress(compressor, LINE, strlen(LINE), packed, room);

    libdeflate_free_compressor(compressor);
    return len;
}

/* As when logrotate has made the file, and gzip has not yet written to it. */
static void compressed_bytes_that_come_later_are_not_read_as_text(void)
{
    char packed[128];
    char text[128];
    size_t len = gzip_line(packed, sizeof packed);

    for (size_t written = 0; written < 2; written++) {
        int fd = memfd_create("log", 0);

        CU_ASSERT_FATAL(write(fd, packed, written) == (ssize_t)written);
        AUTO_VIEW early = view_open(dup(fd));
        CU_ASSERT_FATAL(write(fd, packed + written, len - written) > 0);
        CU_ASSERT(view_read(&early, text, sizeof text, 0) == written);
        CU_ASSERT((size_t)early.info.st_size == written);

        AUTO_VIEW later = view_open(fd);
        CU_ASSERT(view_read(&later, text, sizeof text, 0) == strlen(LINE));
        CU_ASSERT(memcmp(text, LINE, strlen(LINE)) == 0);
    }
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(compressed_bytes_that_come_later_are_not_read_as_text),
    {0},
};
