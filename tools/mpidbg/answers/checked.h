/* The tools have nothing to save or undo, so they treat a lack of memory as fatal. */
#ifndef MPIDBG_TOOL_CHECKED_H
#define MPIDBG_TOOL_CHECKED_H

#include "array.h"

#include <stdio.h>

/* Ends the program if an allocation gave NULL. */
static inline void *checked(void *allocation)
{
    if (allocation)
        return allocation;
    fputs("mpidbg: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

/* The type of an array that grows. It starts as {0}. */
#define ARRAY_OF(type)                                                                             \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

/* NOLINTBEGIN(bugprone-sizeof-expression): the items may be pointers. */
#define APPEND(array, ...)                                                                         \
    do {                                                                                           \
        if (!ARRAY_MAKE_ROOM(array))                                                               \
            checked(NULL);                                                                         \
        (array)->items[(array)->count] = (__VA_ARGS__);                                            \
        (array)->count++;                                                                          \
    } while (false)

/* An empty array has no `items`, which qsort() must not be given. */
#define SORT(array, order)                                                                         \
    ((array)->count > 1 ? qsort((array)->items, (array)->count, sizeof *(array)->items, order)     \
                        : (void)0)
/* NOLINTEND(bugprone-sizeof-expression) */

#endif
