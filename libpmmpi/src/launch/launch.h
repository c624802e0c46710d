/* Which launch a process belongs to, from what its launcher left in the environment. */
#ifndef PMMPI_LAUNCH_H
#define PMMPI_LAUNCH_H

#include <stdbool.h>
#include <stdint.h>

struct launch {
    /* The same for all its ranks, and never 0. */
    uint64_t id;
    /* The launcher names it. Otherwise the id is that of every launch of its size. */
    bool is_named;
    /* This process's rank. A process with no launcher is rank 0 of 1. */
    int rank;
    /* -1 where the launcher doesn't tell. */
    long size;
};

struct launch launch_of_this_process(void);

/* A number that no other call gives, on any node. It is never 0. */
uint64_t unique_id(void);

#endif
