/* Loops whose traffic, or whose limit, is known by construction. The benchmarks use them too. */
#ifndef TEST_TRAFFIC_KERNELS_H
#define TEST_TRAFFIC_KERNELS_H

#include <stddef.h>
#include <stdint.h>

/* Three arrays of ones, and indexes in a random order that form one cycle. */
struct data {
    size_t n;
    double *a, *b, *c;
    int32_t *indexes;
};

enum layout {
    /* Each array has n elements. */
    VECTORS,
    /* Each has n rows of n. */
    SQUARES,
    /* Each has n rows of a page. */
    PAGES,
    /* There are n indexes, and each array has n elements, or n lines. */
    INDEXED_ELEMENTS,
    INDEXED_LINES,
};

struct kernel {
    const char *name;
    void (*pass)(const struct data *data);
    enum layout layout;
};

/* Ends with a NULL name. */
extern const struct kernel kernels[];

#endif
