#include "type_graph.h"

#include "checked.h"
#include "order.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* The limit is for all types together, since damaged ones may share one huge list: 512 MiB. */
enum { MAX_ARGUMENT_VALUES = 1 << 26 };

const mpid_dict_item *type_argument(const struct type_node *node, mpid_attr attr)
{
    for (const mpid_dict_item *item = node->arguments; item && item->attr != mpid_attr_end; item++)
        if (item->attr == attr)
            return item;
    return NULL;
}

const char *constant_name(mpid_attr attr, int64_t value)
{
    if (attr == mpid_order)
        return value == MPID_ORDER_C ? "C" : "Fortran";
    if (attr == mpid_attr_arr_of_distribs)
        return value == MPID_DISTRIBUTE_BLOCK    ? "block"
               : value == MPID_DISTRIBUTE_CYCLIC ? "cyclic"
                                                 : "none";
    if (attr == mpid_attr_arr_of_dargs && value == MPID_DISTRIBUTE_DFLT_DARG)
        return "default";
    if ((attr == mpid_attr_precision || attr == mpid_attr_range) && value == MPID_UNDEFINED)
        return "undefined";
    return NULL;
}

static const mpid_dict_item *child_handles(const struct type_node *node)
{
    const mpid_dict_item *oldtype = type_argument(node, mpid_oldtype);
    return oldtype ? oldtype : type_argument(node, mpid_attr_arr_of_types);
}

static void describe(struct type_node *node, struct type_graph *graph)
{
    mpid_type_handle_t *type = NULL;
    if (graph->argument_values > MAX_ARGUMENT_VALUES)
        node->error = checked(strdup("the types before it have more than 2^26 arguments in all"));
    else if (mpid_type_query(graph->process, node->handle, MPID_TYPE_LANG_C, &type) ||
             mpid_type_query_standard_name(type, &node->standard_name) ||
             mpid_type_query_basic(type, &node->name, &node->flags, &node->size, &node->extent,
                                   &node->true_extent, &node->fortran_handle, NULL, NULL, NULL) ||
             mpid_type_query_bounds(type, &node->lb, NULL, &node->true_lb, NULL) ||
             mpid_type_query_combiner_kind(type, &node->combiner) ||
             mpid_type_query_constructor(type, &node->arguments))
        node->error = checked(strdup(mpid_last_error()));
    mpid_type_handle_free(type);
    for (const mpid_dict_item *item = node->arguments; item && item->attr != mpid_attr_end; item++)
        graph->argument_values += item->len;

    const mpid_dict_item *children = child_handles(node);
    node->child_count = children ? children->len : 0;
    node->children = checked(calloc((size_t)node->child_count + 1, sizeof(struct type_node *)));
}

static int by_handle(const void *first, const void *second)
{
    const struct type_node *a = first, *b = second;
    return COMPARE(a->handle, b->handle);
}

static struct type_node *find_node(const struct type_graph *graph, mpid_address_t handle)
{
    struct type_node **found =
        tfind(&(struct type_node){.handle = handle}, &graph->by_handle, by_handle);
    return found ? *found : NULL;
}

static struct type_node *new_node(struct type_graph *graph, mpid_address_t handle,
                                  struct type_node *parent)
{
    struct type_node *node = checked(calloc(1, sizeof *node));
    *node = (struct type_node){.handle = handle, .is_loading = true, .parent = parent};
    checked(tsearch(node, &graph->by_handle, by_handle));
    *(graph->last ? &graph->last->next : &graph->first) = node;
    graph->last = node;
    describe(node, graph);
    return node;
}

/* Returns the node to go on with. A loop and not recursion, as types may nest to any depth. */
static struct type_node *load_next_child(struct type_graph *graph, struct type_node *node)
{
    if (node->children_loaded >= node->child_count) {
        node->is_loading = false;
        *(graph->last_loaded ? &graph->last_loaded->next_loaded : &graph->first_loaded) = node;
        graph->last_loaded = node;
        return node->parent;
    }
    mpid_address_t handle =
        ((const mpid_address_t *)child_handles(node)->value)[node->children_loaded];
    struct type_node *known = find_node(graph, handle);
    if (known && known->is_loading) {
        node->error = checked(strdup("the type is damaged: it contains itself"));
        node->child_count = 0;
        return node;
    }
    struct type_node *child = known ? known : new_node(graph, handle, node);
    node->children[node->children_loaded++] = child;
    return known ? node : child;
}

struct type_node *type_graph_add(struct type_graph *graph, mpid_address_t c_handle)
{
    struct type_node *root = find_node(graph, c_handle);
    if (root)
        return root;
    root = new_node(graph, c_handle, NULL);
    for (struct type_node *node = root; node;)
        node = load_next_child(graph, node);
    return root;
}

void type_graph_mark_freed(struct type_graph *graph)
{
    mpid_address_t *handles = NULL;
    int64_t count = 0;
    mpid_type_list_freed(graph->process, &handles, &count);
    for (int64_t i = 0; i < count; i++) {
        struct type_node *node = find_node(graph, handles[i]);
        if (node)
            node->is_freed = true;
    }
    mpid_free(handles);
}

/* Like combiners have the same arguments, in the same order. */
static int compare_numbers(const mpid_dict_item *a, const mpid_dict_item *b)
{
    for (; a->attr != mpid_attr_end; a++, b++) {
        ORDER_BY(COMPARE(a->attr, b->attr));
        ORDER_BY(COMPARE(a->len, b->len));
        if (a->len > 0 && (a->type == mpid_int || a->type == mpid_int_arr))
            ORDER_BY(memcmp(a->value, b->value, (size_t)a->len * sizeof(int64_t)));
    }
    return COMPARE(a->attr, b->attr);
}

/* Parts are compared by their `first_like`, so no depth of nesting costs more. */
static int by_contents(const void *first, const void *second)
{
    const struct type_node *a = first, *b = second;
    ORDER_BY(compare_texts(a->name, b->name));
    if (a->error || b->error)
        return compare_texts(a->error, b->error);
    ORDER_BY(compare_texts(a->standard_name, b->standard_name));
    ORDER_BY(COMPARE(a->flags, b->flags));
    ORDER_BY(COMPARE(a->is_freed, b->is_freed));
    ORDER_BY(COMPARE(a->combiner, b->combiner));
    ORDER_BY(COMPARE(a->size, b->size));
    ORDER_BY(COMPARE(a->lb, b->lb));
    ORDER_BY(COMPARE(a->extent, b->extent));
    ORDER_BY(compare_numbers(a->arguments, b->arguments));
    for (int i = 0; i < a->child_count; i++)
        ORDER_BY(compare_addresses(a->children[i]->first_like, b->children[i]->first_like));
    return 0;
}

void type_graph_find_likes(struct type_graph *graph, void **known)
{
    for (struct type_node *node = graph->first_loaded; node; node = node->next_loaded)
        node->first_like = *(void **)checked(tsearch(node, known, by_contents));
}

static void free_node(void *data)
{
    struct type_node *node = data;
    mpid_free(node->name);
    mpid_free(node->arguments);
    free(node->error);
    free(node->children);
    free(node);
}

void type_graph_free(struct type_graph *graph)
{
    tdestroy(graph->by_handle, free_node);
}
