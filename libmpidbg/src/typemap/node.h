/*
 * What every constructor comes down to. A node is one basic element, or a list of runs; a run is
 * evenly spaced copies of another node. Nodes are shared, so a map is no larger than the arguments.
 */
#ifndef MPIDBG_TYPEMAP_NODE_H
#define MPIDBG_TYPEMAP_NODE_H

#include "fingerprint.h"

#include <mpidbg/mpidbg.h>

/* Of sizes and offsets. Sums of a few such numbers can't overflow. */
#define MAX_MAP_BYTES (INT64_C(1) << 60)

enum {
    ELEMENT_NAME_SIZE = 48,
    /* Of all of a map's nodes together. Making such a map takes about 1 GiB. */
    MAX_MAP_MEMBERS = 1 << 23,
};

struct run {
    const struct node *node;
    int64_t offset, count, stride;
};

/* A run of a node, with what comes before it there. */
struct member {
    struct run run;
    int64_t elements_before;
    struct fingerprint before;
};

struct node {
    /* Of a basic element, which has no members. */
    char name[ELEMENT_NAME_SIZE];
    mpid_totals_t totals;
    struct fingerprint fingerprint;
    /* Every element is MPI_PACKED. */
    bool is_packed;
    /* The node that was made before it. */
    struct node *older;
    /* In the order of sending. None is empty. */
    int64_t member_count;
    struct member members[];
};

struct mpid_typemap {
    const struct node *root;
    int64_t extent;
    /* The list of the map's nodes, and the number of their members. */
    struct node *newest;
    int64_t member_count;
    /* While it is being made: the steps that are left for finding overlaps, and the first error. */
    int64_t overlap_steps;
    int error;
};

static inline bool is_within_limit(int64_t number)
{
    return number >= -MAX_MAP_BYTES && number <= MAX_MAP_BYTES;
}

static inline bool multiply_within_limit(int64_t a, int64_t b, int64_t *product)
{
    return !__builtin_mul_overflow(a, b, product) && is_within_limit(*product);
}

/* A run's totals, all but its overlap. False if they are past the limit. */
bool run_totals(struct run run, mpid_totals_t *totals);

/* Sets the sentence for numbers past the limit, and returns its error code. */
int map_too_large(void);

/* The same bytes, with a stride that isn't negative. */
struct run run_ascending(struct run run);

/* A solid node touches each byte between its bounds once. */
static inline bool node_is_solid(const struct node *node)
{
    const mpid_totals_t *totals = &node->totals;
    return totals->overlap == MPID_OVERLAP_NO && totals->size == totals->end - totals->start;
}

/* The member that holds one of a node's elements. */
const struct member *node_member_at(const struct node *node, int64_t element);

#endif
