/* Reads a table back, and checks every line against printf and the documented format. */
#ifndef TESTS_ROWS_H
#define TESTS_ROWS_H

#include "harness.h"

#include <roofline/sampling.h>

#define TABLE "table"

struct row {
    char location[32];
    unsigned long nanoseconds, bytes, flops;
    int threads;
    char type[16];
    char info[128];
};

/* Valid until the next read. */
struct rows {
    struct row *at;
    size_t count;
};

struct rows read_rows(const char *path);

/* Opens TABLE with the caller's numbers. */
void init_manual(enum roofline_location level);

/* Calls fini and reads TABLE, which must have `count` rows. */
struct row *finish_with_rows(size_t count);

/* Counts add up, and the time is the longest. */
struct row sum_rows(struct rows rows, const char *info);

void sample_once(long flops, long bytes, const char *info);

/* The nth processor that the tests may use. Skips the test if there are too few. */
int usable_cpu(int nth);
void move_to_cpu(int cpu);

/* Makes hwloc see `shape`, whose last level is two PUs, as the first two usable processors. */
void pretend_topology(const char *shape);

#endif
