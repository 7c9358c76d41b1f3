/* Frees retired blocks in batches, with the frames as hazard pointers. A
 * handler that blocks for ever therefore keeps only its own emit's lists. */
#include "retire.h"

#include "fence.h"
#include "frame.h"

#include <stdlib.h>

enum {
    SWEEP_BYTES = 32 * 1024,
};

void bus_retired_add(struct bus_retired *retired, struct bus_block *block)
{
    block->next_retired = retired->blocks;
    retired->blocks = block;
    retired->new_bytes += block->size;
}

static bool block_is_held(const void *block)
{
    for (struct bus_frame *frame = bus_frames; frame; frame = frame->next)
        if (frame->index == block || frame->typed == block || frame->any == block)
            return true;
    return false;
}

static void block_free(struct bus_block **link)
{
    struct bus_block *block = *link;

    *link = block->next_retired;
    free(block);
}

void bus_retired_sweep(struct bus_retired *retired)
{
    if (retired->new_bytes < SWEEP_BYTES)
        return;
    retired->new_bytes = 0;
    if (!bus_fence_heavy())
        return;
    pthread_mutex_lock(&bus_frames_lock);
    for (struct bus_block **link = &retired->blocks; *link;) {
        if (block_is_held(*link))
            link = &(*link)->next_retired;
        else
            block_free(link);
    }
    pthread_mutex_unlock(&bus_frames_lock);
}

void bus_retired_free_all(struct bus_retired *retired)
{
    while (retired->blocks)
        block_free(&retired->blocks);
}
