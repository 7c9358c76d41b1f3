/* The handlers of one type. A list never changes once it is published: a change
 * replaces it, which is why an emit in progress does not see the change. */
#ifndef BUS_LIST_H
#define BUS_LIST_H

#include "retire.h"

#include <signalbus/bus.h>

struct bus_handler {
    sb_bus_handler call;
    void *user;
};

struct bus_list {
    struct bus_block block;
    sb_str type; /* A custom type's name, stored after the handlers; else null. */
    uint64_t hash;
    size_t count;
    struct bus_handler at[];
};

/* Stands for every empty list, and is never freed. */
extern struct bus_list bus_no_handlers;

/* A copy of `list` that ends with `handler`; NULL if memory runs out. */
struct bus_list *bus_list_with(const struct bus_list *list, sb_str type, uint64_t hash,
                               struct bus_handler handler);

/* A copy of `list` without the first `handler`; `list` itself if it has none,
 * and NULL if memory runs out. */
struct bus_list *bus_list_without(struct bus_list *list, struct bus_handler handler);

#endif
