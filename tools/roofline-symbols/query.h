/* A module, the addresses that were asked about, and what the parts of the program share. */
#ifndef ROOFLINE_SYMBOLS_QUERY_H
#define ROOFLINE_SYMBOLS_QUERY_H

#include "array.h"

#include <elfutils/libdwfl.h>
#include <err.h>

#define APPEND(array, item)                                                                        \
    do {                                                                                           \
        if (!ARRAY_MAKE_ROOM(array))                                                               \
            errx(EXIT_FAILURE, "out of memory");                                                   \
        (array)->items[(array)->count++] = (item);                                                 \
    } while (0)

enum { NONE = -1 };

struct address {
    GElf_Addr value;
    /* Indexes into the lists of functions and of frames, or NONE. */
    long function;
    long frame;
    /* From the line table. The file is NULL where there is none. */
    const char *file;
    int line;
    int column;
};

/* The module is placed at its own addresses, so that no bias applies. */
struct query {
    Dwfl_Module *module;
    Elf *elf;
    /* In ascending order. */
    struct {
        struct address *items;
        size_t count, capacity;
    } addresses;
};

/* The index of the first address that is at least `value`, or their count. */
static inline size_t query_first_from(const struct query *query, GElf_Addr value)
{
    size_t low = 0, high = query->addresses.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (query->addresses.items[middle].value < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
