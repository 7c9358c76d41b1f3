/* A binary heap. Each slot repeats the time, so that comparing touches no key. Slot 0 is unused. */
#include "agenda.h"

#include <stdbool.h>

struct slot {
    int64_t time;
    uint64_t booking;
    struct appointment *appointment;
};

void agenda_init(struct agenda *agenda)
{
    *agenda = (struct agenda){g_array_set_size(g_array_new(false, true, sizeof(struct slot)), 1)};
}

void agenda_clear(struct agenda *agenda)
{
    g_array_unref(agenda->heap);
}

static bool is_before(const struct slot *a, const struct slot *b)
{
    return a->time != b->time ? a->time < b->time : a->booking < b->booking;
}

static void put(struct slot *slots, guint place, struct slot slot)
{
    slots[place] = slot;
    slot.appointment->place = place;
}

/* Moves a gap up or down until `slot` fits it. */
static void fill(struct agenda *agenda, guint gap, struct slot slot)
{
    struct slot *slots = &g_array_index(agenda->heap, struct slot, 0);
    guint end = agenda->heap->len;

    for (; gap > 1 && is_before(&slot, &slots[gap / 2]); gap /= 2)
        put(slots, gap, slots[gap / 2]);
    while (2 * gap < end) {
        guint child = 2 * gap;

        if (child + 1 < end && is_before(&slots[child + 1], &slots[child]))
            child++;
        if (!is_before(&slots[child], &slot))
            break;
        put(slots, gap, slots[child]);
        gap = child;
    }
    put(slots, gap, slot);
}

void agenda_book(struct agenda *agenda, struct appointment *appointment, int64_t time)
{
    if (!appointment->place) {
        appointment->place = agenda->heap->len;
        g_array_set_size(agenda->heap, agenda->heap->len + 1);
    }
    appointment->time = time;
    fill(agenda, appointment->place, (struct slot){time, agenda->bookings++, appointment});
}

void agenda_cancel(struct agenda *agenda, struct appointment *appointment)
{
    if (!appointment->place)
        return;
    struct slot last = g_array_index(agenda->heap, struct slot, agenda->heap->len - 1);

    g_array_set_size(agenda->heap, agenda->heap->len - 1);
    if (last.appointment != appointment)
        fill(agenda, appointment->place, last);
    appointment->place = 0;
}

const struct appointment *agenda_first(const struct agenda *agenda)
{
    return agenda->heap->len > 1 ? g_array_index(agenda->heap, struct slot, 1).appointment : NULL;
}
