/* Three-way comparisons, for qsort() and tsearch(). */
#ifndef MPIDBG_TOOL_ORDER_H
#define MPIDBG_TOOL_ORDER_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Returns from the comparison that it is in, unless `order` is 0. */
#define ORDER_BY(order)                                                                            \
    do {                                                                                           \
        int order_ = (order);                                                                      \
        if (order_ != 0)                                                                           \
            return order_;                                                                         \
    } while (0)

/* NULL compares as "". */
static inline int compare_texts(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

/* NULL comes before any array. */
static inline int compare_ints(const int a[], const int b[], int count)
{
    return a && b ? memcmp(a, b, (size_t)count * sizeof *a) : COMPARE(a != NULL, b != NULL);
}

static inline int compare_addresses(const void *a, const void *b)
{
    return COMPARE((uintptr_t)a, (uintptr_t)b);
}

#endif
