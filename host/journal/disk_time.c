/* Keeps a steady clock beside the segments, so that no jump of the wall clock expires them. */
#include "base/io.h"
#include "common/clock.h"
#include "journal/internal.h"

#include <fcntl.h>

#define CLOCK_NAME "clock"

enum {
    SAVE_EVERY_MS = 600000
};

/* If the file is lost, the wall clock is believed, so no failure here is an error. */
int64_t disk_time_ms(struct journal *journal)
{
    struct steady_clock *clock = &journal->clock;
    bool is_first = clock->time_ms == 0;

    if (!is_first && clock_ms() - journal->clock_saved_ms < SAVE_EVERY_MS)
        return steady_clock_read(clock);
    AUTO_FD fd = openat(journal->store.fd, CLOCK_NAME, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    if (is_first && !io_read_at(fd, clock, sizeof *clock, 0))
        *clock = (struct steady_clock){0};
    int64_t now_ms = steady_clock_read(clock);
    io_write_at(fd, clock, sizeof *clock, 0);
    journal->clock_saved_ms = clock_ms();
    return now_ms;
}
