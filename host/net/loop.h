/* One thread that waits for many descriptors. Nothing that it runs may block for long. */
#ifndef HOST_NET_LOOP_H
#define HOST_NET_LOOP_H

#include "net/task.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    LOOP_BUFFER_SIZE = 256 << 10
};

struct loop;

struct loop_hooks {
    void (*after_turn)(void *data); /* When all that was ready has been dealt with. */
    void (*tick)(void *data);       /* A few times a second, for deadlines. */
    void *data;
};

struct loop *loop_start(struct loop_hooks hooks, GError **error);

/* Nothing may be watched or posted any more. Takes NULL. */
void loop_stop(struct loop *loop);

/* Any thread may post a task. It runs after the descriptors of the current turn. */
void loop_post(struct loop *loop, struct task *task, void (*run)(struct task *task));

/* For another thread: runs `function` on the loop, and waits for it. */
void loop_call(struct loop *loop, void (*function)(void *data), void *data);

/* The rest is for the loop's own thread. */

/* Its memory must last to the end of the turn, so free it from a posted task. */
struct watch {
    int fd;
    uint32_t events;
    void (*ready)(struct watch *watch, uint32_t events);
};

/* Sets the EPOLL... events to wait for; with none, not even a hang-up is told. */
bool loop_watch(struct loop *loop, struct watch *watch, uint32_t events);

/* LOOP_BUFFER_SIZE bytes to read into, which all watches share. */
char *loop_buffer(struct loop *loop);

/* clock_ms() at the start of this turn. */
int64_t loop_now_ms(const struct loop *loop);

#endif
