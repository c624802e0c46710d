/* Types for people. The output grows with the number of types, however they nest or repeat. */
#include "print_type.h"

#include "escape.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    /* Deeper parts go on in a tree of their own. */
    MAX_DEPTH = 24,
    MAX_VALUES_SHOWN = 16,
    LABEL_SIZE = 64,
};

struct tree {
    char indent[MAX_DEPTH * (LABEL_SIZE + 8)];
    /* The end of the queue of parts that were too deep. */
    struct type_node *last_deferred;
};

static void print_argument(FILE *out, const mpid_dict_item *item)
{
    const int64_t *values = item->value;
    fprintf(out, " %s %s", mpid_attr_name(item->attr), item->type == mpid_int_arr ? "[" : "");
    for (int i = 0; i < item->len && i < MAX_VALUES_SHOWN; i++) {
        const char *constant = constant_name(item->attr, values[i]);
        fputs(i > 0 ? " " : "", out);
        if (constant)
            fputs(constant, out);
        else
            fprintf(out, "%" PRId64, values[i]);
    }
    if (item->len > MAX_VALUES_SHOWN)
        fprintf(out, " … %d more", item->len - MAX_VALUES_SHOWN);
    fputs(item->type == mpid_int_arr ? "]" : "", out);
}

static bool is_predefined(const struct type_node *node)
{
    return node->flags & MPID_TYPE_INFO_PREDEFINED;
}

static void print_constructor(FILE *out, const struct type_node *node)
{
    bool is_named = node->name && node->name[0];
    if (is_named)
        print_for_terminal(out, node->name);
    else if (is_predefined(node))
        fprintf(out, "predefined %#" PRIx64, node->handle);
    if (is_predefined(node) && !node->error)
        return;
    fputs(is_named ? "  " : "", out);
    if (node->error) {
        fprintf(out, "(%s)", node->error);
        return;
    }
    fputs(mpid_combiner_name(node->combiner), out);
    /* A struct's arguments are its branches, and the length of a list gives ndims. */
    for (const mpid_dict_item *item = node->arguments; item->attr != mpid_attr_end; item++)
        if (node->combiner != MPID_COMBINER_STRUCT && item->type != mpid_dtype &&
            item->attr != mpid_attr_ndims)
            print_argument(out, item);
}

void print_heading(FILE *out, const struct type_node *node)
{
    print_constructor(out, node);
    if (!node->error) {
        fprintf(out, "  size %" PRId64, node->size);
        if (node->lb != 0)
            fprintf(out, "  lb %" PRId64, node->lb);
        fprintf(out, "  extent %" PRId64 "  %s", node->extent,
                is_predefined(node)                      ? "predefined"
                : node->is_freed                         ? "freed"
                : node->flags & MPID_TYPE_INFO_COMMITTED ? "committed"
                                                         : "not committed");
    }
    fputc('\n', out);
}

/* "2 × at 48000  " for a struct's member, and "" for any other child. Returns its width. */
static int member_label(const struct type_node *node, int member, char label[LABEL_SIZE])
{
    label[0] = '\0';
    if (node->combiner != MPID_COMBINER_STRUCT)
        return 0;
    const int64_t *lengths = type_argument(node, mpid_attr_arr_of_blocklengths)->value;
    const int64_t *displacements = type_argument(node, mpid_attr_arr_of_displacements)->value;
    int bytes = snprintf(label, LABEL_SIZE, "%" PRId64 " × at %" PRId64 "  ", lengths[member],
                         displacements[member]);
    return bytes - (int)strlen("×") + 1;
}

static void print_branches(FILE *out, struct tree *tree, const struct type_node *node, int depth);

static void print_part(FILE *out, struct tree *tree, struct type_node *node, int depth)
{
    print_constructor(out, node);
    bool has_branches = node->child_count > 0 && !is_predefined(node);
    bool is_short = node->child_count == 1 && is_predefined(node->children[0]);
    if (has_branches && node->is_shown && !is_short) {
        fprintf(out, "  (%#" PRIx64 " again)\n", node->handle);
    } else if (has_branches && depth == MAX_DEPTH) {
        fprintf(out, "  (see %#" PRIx64 " below)\n", node->handle);
        if (!node->is_shown)
            tree->last_deferred = tree->last_deferred->next_deferred = node;
    } else {
        fputc('\n', out);
        if (has_branches)
            print_branches(out, tree, node, depth);
    }
    node->is_shown = true;
}

static void print_branches(FILE *out, struct tree *tree, const struct type_node *node, int depth)
{
    char label[LABEL_SIZE];
    int widest = 0;
    for (int i = 0; i < node->child_count; i++) {
        int width = member_label(node, i, label);
        widest = width > widest ? width : widest;
    }
    size_t indent_length = strlen(tree->indent);
    for (int i = 0; i < node->child_count; i++) {
        bool is_last = i == node->child_count - 1;
        int padding = widest - member_label(node, i, label);
        fprintf(out, "%s%s%s%*s", tree->indent, is_last ? "└─ " : "├─ ", label, padding, "");
        snprintf(tree->indent + indent_length, sizeof tree->indent - indent_length, "%s%*s",
                 is_last ? "   " : "│  ", widest, "");
        print_part(out, tree, node->children[i], depth + 1);
        tree->indent[indent_length] = '\0';
    }
}

void print_tree(FILE *out, struct type_node *root)
{
    struct tree tree = {.last_deferred = root};
    for (const struct type_node *node = root; node; node = node->next_deferred) {
        if (node != root)
            fprintf(out, "\n%#" PRIx64 "  ", node->handle);
        print_heading(out, node);
        print_branches(out, &tree, node, 0);
    }
}
