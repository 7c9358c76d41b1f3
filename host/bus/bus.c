/* The public functions of libsignalbus. table.h says how handlers change while
 * emits run, and watcher.h how they come to run concurrently. */
#include "run.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

struct sb_bus {
    bool serial;
    struct bus_table table;
};

static const sb_str every_type = {NULL, 0};
static int setup_error;

static void fork_prepare(void)
{
    pthread_mutex_lock(&bus_tables_lock);
    pthread_mutex_lock(&bus_frames_lock);
}

static void fork_finish(void)
{
    pthread_mutex_unlock(&bus_frames_lock);
    pthread_mutex_unlock(&bus_tables_lock);
}

static void fork_finish_child(void)
{
    bus_frames_after_fork();
    bus_watcher_after_fork();
    fork_finish();
}

static void process_setup(void)
{
    setup_error = bus_frames_setup();
    if (!setup_error)
        setup_error = pthread_atfork(fork_prepare, fork_finish, fork_finish_child);
}

sb_bus *sb_bus_new(uint32_t flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    bool serial = flags & SB_BUS_SERIAL;

    pthread_once(&once, process_setup);
    if (setup_error || flags & ~(uint32_t)SB_BUS_SERIAL) {
        errno = setup_error ? setup_error : EINVAL;
        return NULL;
    }
    if (!serial && !bus_fence_prepare())
        return NULL;

    sb_bus *bus = malloc(sizeof *bus);

    if (!bus)
        return NULL;
    bus->serial = serial;
    bus_table_init(&bus->table);
    if (!serial)
        bus_watcher_retain();
    return bus;
}

void sb_bus_free(sb_bus *bus)
{
    if (!bus)
        return;
    if (!bus->serial)
        bus_watcher_release();
    bus_table_destroy(&bus->table);
    free(bus);
}

static sb_status handler_add(sb_bus *bus, sb_str type, struct bus_handler handler)
{
    return handler.call && bus_table_add(&bus->table, type, handler) ? SB_OK : SB_FAIL;
}

/* The caller may free `user` next, so the handler cannot be left in place. */
static void handler_remove(sb_bus *bus, sb_str type, struct bus_handler handler)
{
    if (!bus_table_remove(&bus->table, type, handler)) {
        fputs("signalbus: out of memory while removing a handler\n", stderr);
        abort();
    }
}

sb_status sb_bus_on(sb_bus *bus, const char *type, sb_bus_handler handler, void *user)
{
    return type ? handler_add(bus, sb_str_of(type), (struct bus_handler){handler, user}) : SB_FAIL;
}

void sb_bus_off(sb_bus *bus, const char *type, sb_bus_handler handler, void *user)
{
    if (type)
        handler_remove(bus, sb_str_of(type), (struct bus_handler){handler, user});
}

sb_status sb_bus_on_any(sb_bus *bus, sb_bus_handler handler, void *user)
{
    return handler_add(bus, every_type, (struct bus_handler){handler, user});
}

void sb_bus_off_any(sb_bus *bus, sb_bus_handler handler, void *user)
{
    handler_remove(bus, every_type, (struct bus_handler){handler, user});
}

void sb_bus_clear(sb_bus *bus, const char *type)
{
    if (type)
        bus_table_clear_type(&bus->table, sb_str_of(type));
    else
        bus_table_clear_all(&bus->table);
}

size_t sb_bus_handler_count(sb_bus *bus, const char *type)
{
    struct bus_frame reserve;
    struct bus_frame *frame = bus_frame_take(&reserve);
    sb_str name = sb_str_of(type);
    struct bus_lists lists = bus_table_read(&bus->table, frame, bus_kind_of(name), &name);
    size_t count = type ? lists.typed->count : lists.any->count;

    bus_frame_give_back(frame, &reserve);
    return count;
}

__attribute__((noinline)) static void emit_in_frame(sb_bus *bus, const sb_event *event)
{
    struct bus_frame reserve;
    struct bus_frame *frame = bus_frame_take(&reserve);
    struct bus_lists lists = bus_table_read(&bus->table, frame, event->kind, &event->type);
    size_t count = bus_lists_count(lists);

    if (!bus_kind_is_built_in(event->kind) && lists.typed->count == 0 &&
        bus_kind_of(event->type) != SB_KIND_CUSTOM)
        bus_report_wrong_kind(event);
    if (count < 2 || bus->serial)
        bus_run_serially(lists, event);
    else
        bus_run_watched(frame, lists, event, count);
    bus_frame_give_back(frame, &reserve);
}

/* A lone handler is copied out of its list and has no others to hold up, so a
 * spare frame serves for the look-up and stays spare during the call. The
 * alignment keeps the speed from depending on where the linker puts it. */
__attribute__((aligned(BUS_CACHE_LINE))) void sb_bus_emit(sb_bus *bus, const sb_event *event)
{
    struct bus_frame *spare = bus_spare_frames;

    if (__builtin_expect(spare && bus_kind_is_built_in(event->kind), 1)) {
        struct bus_lists lists = bus_table_read(&bus->table, spare, event->kind, &event->type);

        if (__builtin_expect(bus_lists_count(lists) == 1, 1)) {
            bus_run_one(*bus_lists_at(lists, 0), event);
            return;
        }
    }
    emit_in_frame(bus, event);
}
