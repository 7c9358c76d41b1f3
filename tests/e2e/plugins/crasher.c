/* Goes wrong in the way that the event's `service` names. The tests find lines by their marks. */
#include <pthread.h>
#include <signal.h>
#include <signalbus/plugin.h>
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static int *volatile nowhere;
static void (*volatile no_function)(void);
static volatile int yes = 1;

static inline __attribute__((always_inline)) void store(void)
{
    *nowhere = 1; /* mark: store */
}

APART static void *write_nowhere(void *unused)
{
    store(); /* mark: write_nowhere */
    return NULL;
}

APART static int recurse(int depth) // NOLINT(misc-no-recursion)
{
    volatile int kept = depth;

    return yes ? recurse(depth + 1) + kept : 0;
}

APART static void give_up(void)
{
    if (yes)
        abort(); /* mark: give_up */
}

/* As GLib's g_error() ends. */
APART static void trap(void)
{
    raise(SIGTRAP); /* mark: trap */
    yes = 1;
}

/* With _FORTIFY_SOURCE, this inlines a function of the C library's headers. */
APART static void clear_nowhere(void)
{
    memset(nowhere, 0, (size_t)yes); /* mark: clear_nowhere */
    yes = 1;
}

APART static void call_nothing(void)
{
    no_function(); /* mark: call_nothing */
    yes = 1;
}

APART static void wait_for_ever(void)
{
    while (yes)
        pause(); /* mark: wait_for_ever */
}

APART static void smash_stack(void)
{
    void *volatile *frame = __builtin_frame_address(0);

    frame[0] = frame[1] = (void *)&frame[1 << 28];
    abort(); /* mark: smash_stack */
}

APART static void overrun_heap(void)
{
    volatile char *bytes = malloc(8);

    bytes[7 + yes] = 1; /* mark: overrun_heap */
    free((char *)bytes);
}

static sb_status go_wrong(const sb_host *host, const sb_event *event, void *user)
{
    const char *how = event->service.ptr ? event->service.ptr : "";
    pthread_t thread;

    if (strcmp(how, "fault") == 0)
        write_nowhere(NULL);
    if (strcmp(how, "overflow") == 0)
        recurse(0);
    if (strcmp(how, "abort") == 0)
        give_up();
    if (strcmp(how, "trap") == 0)
        trap();
    if (strcmp(how, "inlined") == 0)
        clear_nowhere();
    if (strcmp(how, "bad-call") == 0)
        call_nothing();
    if (strcmp(how, "hang") == 0)
        wait_for_ever();
    if (strcmp(how, "smash") == 0)
        smash_stack();
    if (strcmp(how, "overrun") == 0)
        overrun_heap();
    if (strcmp(how, "thread") == 0 && pthread_create(&thread, NULL, write_nowhere, NULL) == 0)
        pthread_join(thread, NULL);
    return SB_OK;
}

static sb_status init(const sb_host *host, void **user)
{
    return host->on_any(host, go_wrong, NULL);
}

SB_PLUGIN(.name = "crasher", .init = init);
