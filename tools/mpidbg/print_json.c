/* Types for programs. A type refers to its parts by handle, so no depth of nesting shows here. */
#include "print.h"

#include "escape.h"

#include <inttypes.h>
#include <stdio.h>

enum { JSON_FORMAT = 1 };

static void print_identity(const struct type_node *node)
{
    printf("\"handle\": \"%#" PRIx64 "\", \"name\": ", node->handle);
    print_json_string(node->name ? node->name : "");
}

static void print_value(const struct type_node *node, const mpid_dict_item *item, int index)
{
    if (item->type == mpid_dtype || item->type == mpid_dtype_arr) {
        putchar('{');
        print_identity(node->children[index]);
        putchar('}');
        return;
    }
    int64_t value = ((const int64_t *)item->value)[index];
    const char *constant = constant_name(item->attr, value);
    if (constant)
        print_json_string(constant);
    else
        printf("%" PRId64, value);
}

static void print_arguments(const struct type_node *node)
{
    for (const mpid_dict_item *item = node->arguments; item->attr != mpid_attr_end; item++) {
        bool is_array = item->type == mpid_int_arr || item->type == mpid_dtype_arr;
        printf("%s\"%s\": %s", item == node->arguments ? "" : ", ", mpid_attr_name(item->attr),
               is_array ? "[" : "");
        for (int i = 0; i < item->len; i++) {
            fputs(i > 0 ? ", " : "", stdout);
            print_value(node, item, i);
        }
        fputs(is_array ? "]" : "", stdout);
    }
}

static const char *flag(const struct type_node *node, enum mpid_type_info_bitmap_t bit)
{
    return node->flags & bit ? "true" : "false";
}

static void print_members(const struct type_node *node)
{
    print_identity(node);
    if (node->error) {
        fputs(", \"error\": ", stdout);
        print_json_string(node->error);
        return;
    }
    printf(", \"fortran_handle\": %" PRId64 ", \"combiner\": \"%s\", \"size\": %" PRId64
           ", \"lb\": %" PRId64 ", \"extent\": %" PRId64 ", \"true_lb\": %" PRId64
           ", \"true_extent\": %" PRId64,
           node->fortran_handle, mpid_combiner_name(node->combiner), node->size, node->lb,
           node->extent, node->true_lb, node->true_extent);
    printf(", \"predefined\": %s, \"committed\": %s, \"contiguous\": %s, \"arguments\": {",
           flag(node, MPID_TYPE_INFO_PREDEFINED), flag(node, MPID_TYPE_INFO_COMMITTED),
           flag(node, MPID_TYPE_INFO_CONTIGUOUS));
    print_arguments(node);
    putchar('}');
}

static void print_element(const struct type_node *node, bool is_first)
{
    fputs(is_first ? "\n  {" : ",\n  {", stdout);
    print_members(node);
    putchar('}');
}

void print_json_type(const struct type_node *root)
{
    printf("{\"format\": %d, ", JSON_FORMAT);
    print_members(root);
    fputs(", \"parts\": [", stdout);
    for (const struct type_node *part = root->next; part; part = part->next)
        print_element(part, part == root->next);
    puts("]}");
}

void print_json_list(struct type_node *const types[], int64_t count)
{
    putchar('[');
    for (int64_t i = 0; i < count; i++)
        print_element(types[i], i == 0);
    puts("]");
}
