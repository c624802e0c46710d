/* Growth for any struct with the members `items`, `count` and `capacity`. */
#ifndef HPCPROBES_ARRAY_H
#define HPCPROBES_ARRAY_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Makes room for one more item. False without memory, which leaves the array as it was. */
#define ARRAY_MAKE_ROOM(array)                                                                     \
    ((array)->count < (array)->capacity ||                                                         \
     array_grow(&(array)->items, &(array)->capacity, sizeof *(array)->items))

static inline bool array_grow(void *items_pointer, size_t *capacity, size_t item_size)
{
    void *items;
    size_t larger = 2 * *capacity + 16;
    memcpy(&items, items_pointer, sizeof items);
    items = reallocarray(items, larger, item_size);
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = larger;
    return true;
}

#endif
