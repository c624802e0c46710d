/* The two forms of output, both to stdout. */
#ifndef MPIDBG_TOOL_PRINT_H
#define MPIDBG_TOOL_PRINT_H

#include "type_graph.h"

void print_tree(struct type_node *root);
void print_lines(struct type_node *const types[], int64_t count);

/* `root` is the graph's first type, and the rest are its parts. */
void print_json_type(const struct type_node *root);
void print_json_list(struct type_node *const types[], int64_t count);

#endif
