/*
 * Adds up the stops of regions by label and nesting. Callers do the locking.
 *
 * A region gets its label only when it stops, so the tree grows from its leaves: an open region
 * collects the nodes of its inner regions, and takes them along to its own node.
 */
#ifndef ROOFLINE_REGION_TREE_H
#define ROOFLINE_REGION_TREE_H

#include "regions/thread_sample.h"
#include "text.h"

enum region_kind {
    REGION_ALONE,
    /* Started in sequential code, on behalf of a team. */
    REGION_FORCED,
    /* Started by every thread of a team. Each has its own struct region. */
    REGION_TEAM,
};

/* Nodes that have one parent. It starts as {0}. */
struct region_set {
    struct region_node **buckets;
    /* That of the latest stop, which is likely to be the next one's too. */
    struct region_node *latest;
    uint32_t bucket_count, count;
    /* Nodes from before region_tree_restart() are dropped when they are next met. */
    unsigned generation;
};

/* One stop of a region. */
struct region_stop {
    enum region_kind kind;
    const struct thread_sample *samples;
    int count;
    /* That of all its threads, which may be NULL. The stop takes it. */
    struct traffic_sums **traffic;
    /* The nodes of the regions that stopped inside this one. The stop empties it. */
    struct region_set *inner;
    /* Those of the open region around it, or NULL if there is none. */
    struct region_set *outer;
};

/* `label` has no closing NUL. */
void region_tree_add(struct region_set *set, const struct region_stop *stop, const char *label,
                     size_t label_length, bool is_partial);

/* Moves all the nodes of `from` to `set`, or frees them if that is NULL. */
void region_tree_move(struct region_set *set, struct region_set *from);

/* Adds the `regions` list of docs/roofline-files.md, and empties the set. */
void region_tree_write(struct region_set *set, struct text *json);

/* Disowns every node so far, for a new run or a forked child. */
void region_tree_restart(void);

/* How many nodes there are, in all sets. */
size_t region_tree_node_count(void);

#endif
