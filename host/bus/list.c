/* Makes changed copies of handler lists. */
#include "list.h"

#include <stdlib.h>

struct bus_list bus_no_handlers;

static struct bus_list *list_new(sb_str type, uint64_t hash, size_t count)
{
    size_t size = sizeof(struct bus_list) + count * sizeof(struct bus_handler) + type.len;
    struct bus_list *list = malloc(size);

    if (!list)
        return NULL;
    *list = (struct bus_list){.block.size = size, .hash = hash, .count = count};
    if (type.ptr)
        list->type = (sb_str){memcpy(list->at + count, type.ptr, type.len), type.len};
    return list;
}

struct bus_list *bus_list_with(const struct bus_list *list, sb_str type, uint64_t hash,
                               struct bus_handler handler)
{
    struct bus_list *copy = list_new(type, hash, list->count + 1);

    if (!copy)
        return NULL;
    memcpy(copy->at, list->at, list->count * sizeof handler);
    copy->at[list->count] = handler;
    return copy;
}

static struct bus_list *list_without_index(const struct bus_list *list, size_t index)
{
    if (list->count == 1)
        return &bus_no_handlers;

    struct bus_list *copy = list_new(list->type, list->hash, list->count - 1);

    if (!copy)
        return NULL;
    memcpy(copy->at, list->at, index * sizeof *list->at);
    memcpy(copy->at + index, list->at + index + 1, (copy->count - index) * sizeof *list->at);
    return copy;
}

struct bus_list *bus_list_without(struct bus_list *list, struct bus_handler handler)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->at[i].call == handler.call && list->at[i].user == handler.user)
            return list_without_index(list, i);
    return list;
}
