#include "builder.h"

#include "error.h"
#include "overlap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct node empty_node = {.fingerprint = EMPTY_FINGERPRINT};

int64_t map_multiply(mpid_typemap_t *map, int64_t a, int64_t b)
{
    int64_t product = 0;
    if (!map->error && !multiply_within_limit(a, b, &product))
        map->error = map_too_large();
    return map->error ? 0 : product;
}

struct node *node_begin(mpid_typemap_t *map, int64_t most_runs)
{
    if (!map->error && most_runs > MAX_MAP_MEMBERS - map->member_count)
        map->error =
            ERROR(MPID_ERR_UNSUPPORTED,
                  "the type's constructors list more blocks than the limit of %d for a map",
                  MAX_MAP_MEMBERS);
    if (map->error)
        return NULL;
    struct node *node = malloc(sizeof *node + (size_t)most_runs * sizeof *node->members);
    if (!node) {
        map->error = OUT_OF_MEMORY();
        return NULL;
    }
    *node = (struct node){.fingerprint = EMPTY_FINGERPRINT, .older = map->newest};
    return map->newest = node;
}

static void add_totals(mpid_totals_t *sum, const mpid_totals_t *more)
{
    bool is_first = sum->elements == 0;
    sum->start = is_first || more->start < sum->start ? more->start : sum->start;
    sum->end = is_first || more->end > sum->end ? more->end : sum->end;
    sum->elements += more->elements;
    sum->size += more->size;
}

void node_add(mpid_typemap_t *map, struct node *node, struct run run)
{
    mpid_totals_t totals;
    if (!map->error && run.count < 0)
        map->error = ERROR(MPID_ERR_CORRUPT, "a type is damaged: it has a negative count");
    if (!map->error &&
        (!run_totals(run, &totals) || !is_within_limit(node->totals.size + totals.size)))
        map->error = map_too_large();
    if (map->error || totals.elements == 0)
        return;
    /* A node that only moves another is passed over, so that such levels cost nothing later. */
    if (run.node->member_count == 1 && run.node->members[0].run.count == 1) {
        run.offset += run.node->members[0].run.offset;
        run.node = run.node->members[0].run.node;
    }
    node->is_packed = run.node->is_packed && (node->member_count == 0 || node->is_packed);
    node->members[node->member_count++] =
        (struct member){run, node->totals.elements, node->fingerprint};
    node->fingerprint =
        fingerprint_join(node->fingerprint, fingerprint_repeat(run.node->fingerprint, run.count));
    add_totals(&node->totals, &totals);
    if (!is_within_limit(run.offset))
        map->error = map_too_large();
}

const struct node *node_end(mpid_typemap_t *map, struct node *node)
{
    if (map->error)
        return &empty_node;
    map->member_count += node->member_count;
    map->overlap_steps += OVERLAP_STEPS_PER_RUN * node->member_count;
    map->error = overlap_in_node(node, &map->overlap_steps);
    return node;
}

const struct node *node_of_run(mpid_typemap_t *map, struct run run)
{
    struct node *node = node_begin(map, 1);
    node_add(map, node, run);
    return node_end(map, node);
}

const struct node *node_basic(mpid_typemap_t *map, const char *name, int64_t size)
{
    /* MPI_LB and MPI_UB only mark bounds. */
    struct node *node = size > 0 ? node_begin(map, 0) : NULL;
    if (!node)
        return &empty_node;
    snprintf(node->name, sizeof node->name, "%s", name);
    node->totals = (mpid_totals_t){.elements = 1, .size = size, .end = size};
    node->fingerprint = fingerprint_of_name(name);
    node->is_packed = strcmp(name, "MPI_PACKED") == 0;
    return node;
}
