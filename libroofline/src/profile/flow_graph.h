/*
 * The basic blocks that ran, and the edges between them, from a snapshot of the translator's
 * counters. Traces overlap, and the blocks don't. Nothing here calls malloc or takes a lock.
 */
#ifndef ROOFLINE_FLOW_GRAPH_H
#define ROOFLINE_FLOW_GRAPH_H

#include "counters/mix.h"
#include "translator/trace.h"

/* Addresses are those in memory. A NULL module is generated code. */
struct flow_block {
    uintptr_t address;
    size_t size;
    uint64_t count;
    struct mix mix;
};

/* The values are those of a profile's `kind` column. */
enum edge_kind { EDGE_FLOW, EDGE_CALL, EDGE_INDIRECT_JUMP };

struct flow_edge {
    uintptr_t from, to;
    enum edge_kind kind;
    uint64_t count;
};

/* There is one graph at a time. False without memory, which leaves it empty. */
bool flow_graph_build(void);
void flow_graph_free(void);

/* A block or an edge may come in several parts, which add up. */
void flow_graph_visit_blocks(const struct module *module,
                             void (*visit)(const struct flow_block *, void *), void *argument);
void flow_graph_visit_edges(const struct module *module,
                            void (*visit)(const struct flow_edge *, void *), void *argument);

#endif
