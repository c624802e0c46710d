/* Types for people. The output grows with the number of types, however they nest or repeat. */
#include "print.h"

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

static void print_argument(const mpid_dict_item *item)
{
    const int64_t *values = item->value;
    printf(" %s %s", mpid_attr_name(item->attr), item->type == mpid_int_arr ? "[" : "");
    for (int i = 0; i < item->len && i < MAX_VALUES_SHOWN; i++) {
        const char *constant = constant_name(item->attr, values[i]);
        fputs(i > 0 ? " " : "", stdout);
        if (constant)
            fputs(constant, stdout);
        else
            printf("%" PRId64, values[i]);
    }
    if (item->len > MAX_VALUES_SHOWN)
        printf(" … %d more", item->len - MAX_VALUES_SHOWN);
    fputs(item->type == mpid_int_arr ? "]" : "", stdout);
}

static bool is_predefined(const struct type_node *node)
{
    return node->flags & MPID_TYPE_INFO_PREDEFINED;
}

static void print_constructor(const struct type_node *node)
{
    bool is_named = node->name && node->name[0];
    if (is_named)
        print_for_terminal(node->name);
    else if (is_predefined(node))
        printf("predefined %#" PRIx64, node->handle);
    if (is_predefined(node) && !node->error)
        return;
    fputs(is_named ? "  " : "", stdout);
    if (node->error) {
        printf("(%s)", node->error);
        return;
    }
    fputs(mpid_combiner_name(node->combiner), stdout);
    /* A struct's arguments are its branches, and the length of a list gives ndims. */
    for (const mpid_dict_item *item = node->arguments; item->attr != mpid_attr_end; item++)
        if (node->combiner != MPID_COMBINER_STRUCT && item->type != mpid_dtype &&
            item->attr != mpid_attr_ndims)
            print_argument(item);
}

static void print_heading(const struct type_node *node)
{
    print_constructor(node);
    if (!node->error) {
        printf("  size %" PRId64, node->size);
        if (node->lb != 0)
            printf("  lb %" PRId64, node->lb);
        printf("  extent %" PRId64 "  %s", node->extent,
               is_predefined(node)                      ? "predefined"
               : node->flags & MPID_TYPE_INFO_COMMITTED ? "committed"
                                                        : "not committed");
    }
    putchar('\n');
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

static void print_branches(struct tree *tree, const struct type_node *node, int depth);

static void print_part(struct tree *tree, struct type_node *node, int depth)
{
    print_constructor(node);
    bool has_branches = node->child_count > 0 && !is_predefined(node);
    bool is_short = node->child_count == 1 && is_predefined(node->children[0]);
    if (has_branches && node->is_shown && !is_short) {
        printf("  (%#" PRIx64 " again)\n", node->handle);
    } else if (has_branches && depth == MAX_DEPTH) {
        printf("  (see %#" PRIx64 " below)\n", node->handle);
        if (!node->is_shown)
            tree->last_deferred = tree->last_deferred->next_deferred = node;
    } else {
        putchar('\n');
        if (has_branches)
            print_branches(tree, node, depth);
    }
    node->is_shown = true;
}

static void print_branches(struct tree *tree, const struct type_node *node, int depth)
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
        printf("%s%s%s%*s", tree->indent, is_last ? "└─ " : "├─ ", label, padding, "");
        snprintf(tree->indent + indent_length, sizeof tree->indent - indent_length, "%s%*s",
                 is_last ? "   " : "│  ", widest, "");
        print_part(tree, node->children[i], depth + 1);
        tree->indent[indent_length] = '\0';
    }
}

void print_tree(struct type_node *root)
{
    struct tree tree = {.last_deferred = root};
    for (const struct type_node *node = root; node; node = node->next_deferred) {
        if (node != root)
            printf("\n%#" PRIx64 "  ", node->handle);
        print_heading(node);
        print_branches(&tree, node, 0);
    }
}

void print_lines(struct type_node *const types[], int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        printf("%#" PRIx64 "  ", types[i]->handle);
        print_heading(types[i]);
    }
}
