/* Types for programs. A type refers to its parts by handle, so no depth of nesting shows here. */
#include "print_type.h"

#include "escape.h"

#include <inttypes.h>
#include <string.h>

static void print_identity(FILE *out, const struct type_node *node)
{
    fprintf(out, "\"handle\": \"%#" PRIx64 "\", \"name\": ", node->handle);
    print_json_string(out, node->name ? node->name : "");
    if (node->standard_name && node->name && strcmp(node->name, node->standard_name) != 0)
        fprintf(out, ", \"standard_name\": \"%s\"", node->standard_name);
}

static void print_value(FILE *out, const struct type_node *node, const mpid_dict_item *item,
                        int index)
{
    if (item->type == mpid_dtype || item->type == mpid_dtype_arr) {
        fputc('{', out);
        print_identity(out, node->children[index]);
        fputc('}', out);
        return;
    }
    int64_t value = ((const int64_t *)item->value)[index];
    const char *constant = constant_name(item->attr, value);
    if (constant)
        print_json_string(out, constant);
    else
        fprintf(out, "%" PRId64, value);
}

static void print_arguments(FILE *out, const struct type_node *node)
{
    for (const mpid_dict_item *item = node->arguments; item->attr != mpid_attr_end; item++) {
        bool is_array = item->type == mpid_int_arr || item->type == mpid_dtype_arr;
        fprintf(out, "%s\"%s\": %s", item == node->arguments ? "" : ", ",
                mpid_attr_name(item->attr), is_array ? "[" : "");
        for (int i = 0; i < item->len; i++) {
            fputs(i > 0 ? ", " : "", out);
            print_value(out, node, item, i);
        }
        fputs(is_array ? "]" : "", out);
    }
}

static const char *flag(const struct type_node *node, enum mpid_type_info_bitmap_t bit)
{
    return node->flags & bit ? "true" : "false";
}

static void print_members(FILE *out, const struct type_node *node)
{
    print_identity(out, node);
    if (node->error) {
        fputs(", \"error\": ", out);
        print_json_string(out, node->error);
        return;
    }
    fprintf(out,
            ", \"fortran_handle\": %" PRId64 ", \"combiner\": \"%s\", \"size\": %" PRId64
            ", \"lb\": %" PRId64 ", \"extent\": %" PRId64 ", \"true_lb\": %" PRId64
            ", \"true_extent\": %" PRId64,
            node->fortran_handle, mpid_combiner_name(node->combiner), node->size, node->lb,
            node->extent, node->true_lb, node->true_extent);
    fprintf(out, ", \"predefined\": %s, \"committed\": %s, \"contiguous\": %s, \"arguments\": {",
            flag(node, MPID_TYPE_INFO_PREDEFINED), flag(node, MPID_TYPE_INFO_COMMITTED),
            flag(node, MPID_TYPE_INFO_CONTIGUOUS));
    print_arguments(out, node);
    fputs(node->is_freed ? "}, \"freed\": true" : "}", out);
}

void print_json_node(FILE *out, const struct type_node *node)
{
    fputc('{', out);
    print_members(out, node);
    fputc('}', out);
}

static void print_element(FILE *out, const struct type_node *node, bool is_first)
{
    fputs(is_first ? "\n  " : ",\n  ", out);
    print_json_node(out, node);
}

void print_json_type(FILE *out, const struct type_node *root)
{
    fprintf(out, "\"format\": %d, ", JSON_FORMAT);
    print_members(out, root);
    fputs(", \"parts\": [", out);
    for (const struct type_node *part = root->next; part; part = part->next)
        print_element(out, part, part == root->next);
    fputc(']', out);
}

void print_json_list(FILE *out, struct type_node *const types[], int64_t count)
{
    fputc('[', out);
    for (int64_t i = 0; i < count; i++)
        print_element(out, types[i], i == 0);
    fputc(']', out);
}
