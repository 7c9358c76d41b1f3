/* Times one emit of libsignalbus beside GLib's signals and a bare loop over
 * function pointers. Prints `name<TAB>handlers<TAB>ns` for each, the median of
 * several rounds, and fails if any handler missed an event. */
#include <glib-object.h>
#include <signalbus/bus.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    MOST_HANDLERS = 8,
    CUSTOM_TYPES = 5000,
    ROUNDS = 15,
    EMITS_PER_ROUND = 200 * 1000,
};

static const sb_model_call_complete call = {
    .base = {.size = sizeof call, .kind = SB_KIND_MODEL_CALL_COMPLETE},
};

/* Each handler counts its own calls. */
static uint64_t calls[MOST_HANDLERS];

static sb_status count_call(const sb_event *event, void *user)
{
    ++*(uint64_t *)user;
    return SB_OK;
}

static double now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const char *name, int handlers, void (*round)(void *), void *subject)
{
    double times[ROUNDS];

    memset(calls, 0, sizeof calls);
    for (int i = 0; i < ROUNDS; i++) {
        double start = now_ns();

        round(subject);
        times[i] = (now_ns() - start) / EMITS_PER_ROUND;
    }
    for (int i = 0; i < handlers; i++)
        if (calls[i] != (uint64_t)ROUNDS * EMITS_PER_ROUND)
            g_error("%s: handler %d missed events", name, i);
    qsort(times, ROUNDS, sizeof *times, compare_times);
    printf("%s\t%d\t%.2f\n", name, handlers, times[ROUNDS / 2]);
}

struct bus_subject {
    sb_bus *bus;
    const sb_event *event;
};

static void bus_round(void *subject)
{
    struct bus_subject with = *(struct bus_subject *)subject;

    for (int i = 0; i < EMITS_PER_ROUND; i++)
        sb_bus_emit(with.bus, with.event);
}

static void bus_measure(const char *name, int handlers, uint32_t flags, const char *type,
                        const sb_event *event)
{
    sb_bus *bus = sb_bus_new(flags);

    if (!bus)
        g_error("sb_bus_new: %s", g_strerror(errno));
    for (int i = 0; i < CUSTOM_TYPES; i++) {
        g_autofree char *other = g_strdup_printf("Custom%d", i);

        sb_bus_on(bus, other, count_call, calls);
    }
    for (int i = 0; i < handlers; i++)
        sb_bus_on(bus, type, count_call, &calls[i]);
    measure(name, handlers, bus_round, &(struct bus_subject){bus, event});
    sb_bus_free(bus);
}

static void loop_round(void *subject)
{
    static sb_bus_handler volatile handler = count_call;
    int handlers = *(int *)subject;

    for (int i = 0; i < EMITS_PER_ROUND; i++)
        for (int k = 0; k < handlers; k++)
            handler(&call.base, &calls[k]);
}

static guint glib_signal;

static void glib_count_call(GObject *object, const sb_event *event, void *user)
{
    ++*(uint64_t *)user;
}

static void glib_round(void *object)
{
    for (int i = 0; i < EMITS_PER_ROUND; i++)
        g_signal_emit(object, glib_signal, 0, &call.base);
}

static void glib_measure(int handlers)
{
    g_autoptr(GObject) object = g_object_new(G_TYPE_OBJECT, NULL);

    /* With no marshaller named, GLib picks its fastest. */
    if (!glib_signal)
        glib_signal = g_signal_new("call", G_TYPE_OBJECT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                   G_TYPE_NONE, 1, G_TYPE_POINTER);
    for (int i = 0; i < handlers; i++)
        g_signal_connect(object, "call", G_CALLBACK(glib_count_call), &calls[i]);
    measure("glib", handlers, glib_round, object);
}

static void measure_all(int handlers)
{
    sb_event custom = {.size = sizeof custom, .type = sb_str_of("EmbeddingGenerated")};

    bus_measure("signalbus", handlers, 0, SB_MODEL_CALL_COMPLETE, &call.base);
    bus_measure("signalbus-serial", handlers, SB_BUS_SERIAL, SB_MODEL_CALL_COMPLETE, &call.base);
    bus_measure("signalbus-custom", handlers, 0, custom.type.ptr, &custom);
    glib_measure(handlers);
    measure("bare-loop", handlers, loop_round, &handlers);
}

int main(void)
{
    measure_all(1);
    measure_all(MOST_HANDLERS);
    return 0;
}
