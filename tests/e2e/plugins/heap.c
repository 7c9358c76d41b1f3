/* Keeps a file up to date with the bytes that its process has allocated and not freed. */
#include <fcntl.h>
#include <malloc.h>
#include <signalbus/plugin.h>
#include <unistd.h>

/* NOLINTNEXTLINE: the sanitizers' own name, for they replace the allocator. */
__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void);

static const sb_option options[] = {{.name = "file", .type = SB_OPT_PATH}, {0}};

static uint64_t heap_in_use(void)
{
    if (__sanitizer_get_current_allocated_bytes)
        return __sanitizer_get_current_allocated_bytes();
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

static sb_status measure(const sb_host *host, void *user)
{
    uint64_t bytes = heap_in_use();
    int fd = open(host->option(host, "file").text.ptr, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    ssize_t written = write(fd, &bytes, sizeof bytes);

    close(fd);
    return written == sizeof bytes ? SB_OK : SB_FAIL;
}

static sb_status init(const sb_host *host, void **user)
{
    return host->every(host, 50, measure, NULL);
}

SB_PLUGIN(.name = "heap", .options = options, .init = init);
