/*
 * Adds nodes to a map. The builder sets the map's error rather than return one. After an error it
 * does nothing, and gives an empty node, so that a constructor needs no checks of its own.
 */
#ifndef MPIDBG_TYPEMAP_BUILDER_H
#define MPIDBG_TYPEMAP_BUILDER_H

#include "node.h"

const struct node *node_basic(mpid_typemap_t *map, const char *name, int64_t size);
const struct node *node_of_run(mpid_typemap_t *map, struct run run);
struct node *node_begin(mpid_typemap_t *map, int64_t most_runs);
void node_add(mpid_typemap_t *map, struct node *node, struct run run);
const struct node *node_end(mpid_typemap_t *map, struct node *node);
int64_t map_multiply(mpid_typemap_t *map, int64_t a, int64_t b);

#endif
