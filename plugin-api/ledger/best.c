#include "ledger/best.h"

struct best best_new(size_t size, size_t limit, GCompareDataFunc compare, void *data)
{
    return (struct best){g_array_new(false, false, (guint)size), size, limit, compare, data};
}

void best_offer(struct best *best, const void *item)
{
    GArray *items = best->items;

    best->offered++;
    if (best->is_full && best->compare(item, best_to_beat(best), best->data) >= 0)
        return;
    g_array_append_vals(items, item, 1);
    if (items->len == 2 * best->limit) {
        best_finish(best);
        best->is_full = true;
    }
}

GArray *best_finish(struct best *best)
{
    g_array_sort_with_data(best->items, best->compare, best->data);
    if (best->limit && best->items->len > best->limit)
        g_array_set_size(best->items, (guint)best->limit);
    return best->items;
}
