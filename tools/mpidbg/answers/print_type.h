/* Types as text for people, and as JSON. */
#ifndef MPIDBG_TOOL_PRINT_TYPE_H
#define MPIDBG_TOOL_PRINT_TYPE_H

#include "type_graph.h"

#include <stdio.h>

enum { JSON_FORMAT = 1 };

void print_tree(FILE *out, struct type_node *root);
/* Prints the tree's first line. */
void print_heading(FILE *out, const struct type_node *node);

/* Prints an object's members, without its braces. `root` is the graph's first type. */
void print_json_type(FILE *out, const struct type_node *root);
/* Prints a type as an element of a list, without its parts. */
void print_json_node(FILE *out, const struct type_node *node);
void print_json_list(FILE *out, struct type_node *const types[], int64_t count);

#endif
