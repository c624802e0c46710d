/* A copy of some types and all their parts, to be printed or compared. */
#ifndef MPIDBG_TOOL_TYPE_GRAPH_H
#define MPIDBG_TOOL_TYPE_GRAPH_H

#include <mpidbg/mpidbg.h>

#include <stdbool.h>

struct type_node {
    mpid_address_t handle;
    /* Why the type can't be described. If so, only the handle and perhaps the name are set. */
    char *error;
    char *name;
    const char *standard_name;
    enum mpid_type_info_bitmap_t flags;
    /* The program has freed it, and only other types still use it. */
    bool is_freed;
    int64_t fortran_handle, size, lb, extent, true_lb, true_extent;
    enum mpid_combiner combiner;
    mpid_dict_item *arguments;
    int child_count;
    struct type_node **children;
    /* The first type of any graph that was the same in all but handles. See below. */
    const struct type_node *first_like;

    /* The next type in the order of meeting, and in an order that has parts before wholes. */
    struct type_node *next, *next_loaded;
    /* While its parts are being loaded: the type it was met in, and how many parts are done. */
    bool is_loading;
    struct type_node *parent;
    int children_loaded;
    /* For the tree printer. */
    bool is_shown;
    struct type_node *next_deferred;
};

/* A graph starts as {process}. Each type is in it once, however many others it is a part of. */
struct type_graph {
    mpid_process_handle_t *process;
    void *by_handle;
    struct type_node *first, *last, *first_loaded, *last_loaded;
    int64_t argument_values;
};

/* A cycle is cut by an error on one of its types, so walking the children always ends. */
struct type_node *type_graph_add(struct type_graph *graph, mpid_address_t c_handle);
/* Sets `is_freed` of the types that are in the graph, where the target can tell. */
void type_graph_mark_freed(struct type_graph *graph);
void type_graph_free(struct type_graph *graph);

/* Sets each `first_like` from `known`, a tsearch() tree, to which it adds the types that are new.
 */
void type_graph_find_likes(struct type_graph *graph, void **known);

/* Returns NULL if the constructor has no such argument. */
const mpid_dict_item *type_argument(const struct type_node *node, mpid_attr attr);

/* The name of a constant among an argument's values, or NULL for a plain number. */
const char *constant_name(mpid_attr attr, int64_t value);

#endif
