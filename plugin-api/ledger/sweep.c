#include "ledger/sweep.h"

#include "ledger/twin.h"

#include <pthread.h>

enum {
    COST_OF_A_BLOCK = 100, /* As much work as so many runs. */
    LEAST_SHARED_WORK = 30000,
    FIRST_BLOCKS_ALONE = 8, /* They show whether links are needed, which a twin cannot read. */
};

/* The second thread. It has its own of all that changes, and shares the blocks and the links. */
struct helper {
    struct ledger_reader *reader;
    struct stretch stretch;
    struct pass pass;
    struct sweep_job *jobs;
    size_t count;
    size_t first_block;
    pthread_t thread;
};

static void add_block(struct sweep_job *job, struct pass *pass, size_t index)
{
    struct cursor *cursor = &pass->cursor;
    int64_t start_ns = cursor->block->span.from_ns;

    if (job->has_unit && start_ns >= job->period.to_ns)
        job->period = period_at(cursor->reader->zone, job->unit, start_ns);
    for (int kind = 0; kind < CELL_KINDS; kind++)
        tally_add(job->tally, cursor, pass->selections[kind], job->period.from_ns);
    if (job->dearest)
        dearest_add(job->dearest, pass, index);
}

static void add_blocks(struct pass *pass, struct sweep_job *jobs, size_t count, size_t first,
                       size_t end)
{
    for (size_t block = first; block < end && pass_seek(pass, block); block++) {
        for (size_t i = 0; i < count; i++)
            add_block(&jobs[i], pass, block);
    }
}

static void *help(void *data)
{
    struct helper *helper = data;

    add_blocks(&helper->pass, helper->jobs, helper->count, helper->first_block, SIZE_MAX);
    return NULL;
}

/* The first block of the later half; 0 if a second thread would not pay. */
static size_t find_middle(const struct stretch *stretch)
{
    size_t work = stretch->runs + COST_OF_A_BLOCK * (size_t)stretch->blocks->len;
    size_t middle = 0;

    for (size_t done = 0; work >= LEAST_SHARED_WORK && done < work / 2; middle++)
        done += stretch_block(stretch, middle)->runs + COST_OF_A_BLOCK;
    return middle > FIRST_BLOCKS_ALONE ? middle : 0;
}

static void helper_init(struct helper *helper, const struct pass *pass,
                        const struct sweep_job *jobs)
{
    helper->stretch = *pass->cursor.stretch;
    helper->jobs = g_memdup2(jobs, helper->count * sizeof *jobs);
    pass_init_over(&helper->pass, helper->reader, &helper->stretch);
    for (size_t i = 0; i < helper->count; i++) {
        helper->jobs[i].tally = tally_new_sequel(helper->reader->db, jobs[i].tally);
        helper->jobs[i].dearest = jobs[i].dearest ? dearest_new_sequel(jobs[i].dearest) : NULL;
        pass_expect(&helper->pass, &jobs[i].tally->grouping);
    }
}

static void helper_clear(struct helper *helper, const struct pass *pass)
{
    for (size_t i = 0; i < helper->count; i++) {
        tally_free(helper->jobs[i].tally);
        g_clear_pointer(&helper->jobs[i].dearest, dearest_free);
    }
    g_free(helper->jobs);
    pass_clear(&helper->pass);
    if (helper->stretch.links != pass->cursor.stretch->links)
        g_clear_pointer(&helper->stretch.links, links_free);
    twin_end(helper->reader);
}

static void take_over(struct sweep_job *jobs, const struct helper *helper)
{
    for (size_t i = 0; i < helper->count; i++) {
        tally_merge(jobs[i].tally, helper->jobs[i].tally);
        if (jobs[i].dearest)
            dearest_merge(jobs[i].dearest, helper->jobs[i].dearest);
    }
}

/* Returns the first block that is left. Whatever stops the helper, its half is left. */
static size_t add_halves(struct pass *pass, struct sweep_job *jobs, size_t count, size_t middle)
{
    struct helper helper = {twin_begin(pass->cursor.reader, pass->cursor.stretch->span),
                            .count = count, middle};

    if (!helper.reader)
        return FIRST_BLOCKS_ALONE;
    helper_init(&helper, pass, jobs);
    bool is_started = pthread_create(&helper.thread, NULL, help, &helper) == 0;
    add_blocks(pass, jobs, count, FIRST_BLOCKS_ALONE, middle);
    if (is_started)
        pthread_join(helper.thread, NULL);
    bool is_done = is_started && !ledger_has_failed(helper.reader);
    if (is_done)
        take_over(jobs, &helper);
    helper_clear(&helper, pass);
    return is_done ? SIZE_MAX : middle;
}

void sweep(struct pass *pass, struct sweep_job *jobs, size_t count)
{
    size_t middle = find_middle(pass->cursor.stretch);
    size_t next = FIRST_BLOCKS_ALONE;

    for (size_t i = 0; i < count; i++)
        pass_expect(pass, &jobs[i].tally->grouping);
    add_blocks(pass, jobs, count, 0, next);
    /* A table of all runs is as slow to merge as to make. */
    if (middle && !pass->needs_plain_cells)
        next = add_halves(pass, jobs, count, middle);
    add_blocks(pass, jobs, count, next, SIZE_MAX);
}
