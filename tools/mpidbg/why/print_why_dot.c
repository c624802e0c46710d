#include "print_why.h"

#include "answers/string_stream.h"
#include "rows.h"

/* Graphviz lays out a graph of this size in a moment, and a reader can follow it. */
enum { MAX_NODES = 64 };

/* Within quotes, Graphviz gives a meaning to the backslash and to entities. */
static void print_label_text(FILE *out, const char *text)
{
    for (; *text; text++)
        if (*text == '&')
            fputs("&amp;", out);
        else
            fprintf(out, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
}

static void print_node(FILE *out, const struct row *row, size_t index)
{
    fprintf(out, "  n%zu [label=\"", index);
    for (int column = COLUMN_RANKS; column <= COLUMN_SITE; column++) {
        print_label_text(out, row->cells[column]);
        fputs(row->cells[column][0] ? "\\n" : "", out);
    }
    fprintf(out, "\"%s];\n", row->is_stuck ? ", color=red" : "");
}

static void print_edges(FILE *out, const struct rows *rows, size_t from, const size_t node_of[])
{
    const struct row *row = &rows->shown.items[from];
    bool is_drawn[MAX_NODES + 1] = {false};
    for (size_t i = 0; i < row->waits_for.count; i++) {
        size_t to = node_of[row->waits_for.items[i]];
        bool is_stuck = row->is_stuck && to < rows->shown.count && rows->shown.items[to].is_stuck;
        if (!is_drawn[to])
            fprintf(out, "  n%zu -> n%zu%s%s;\n", from, to, is_stuck ? " [color=red]" : "",
                    row->is_uncertain ? " [style=dashed]" : "");
        is_drawn[to] = true;
    }
}

void print_why_dot(FILE *out, const struct diagnosis *diagnosis)
{
    struct rows rows = rows_of(diagnosis, MAX_NODES);
    size_t size = (size_t)diagnosis->waits.job->size, others = rows.shown.count;
    size_t *node_of = checked(calloc(size + 1, sizeof *node_of));
    for (size_t rank = 0; rank < size; rank++)
        node_of[rank] = others;
    struct string_stream summary;
    print_summary(string_stream_open(&summary), diagnosis);
    fputs("digraph waits {\n  node [shape=box];\n  label=\"", out);
    print_label_text(out, string_stream_close(&summary));
    fputs("\";\n", out);
    for (size_t i = 0; i < rows.shown.count; i++) {
        print_node(out, &rows.shown.items[i], i);
        for (size_t k = 0; k < rows.shown.items[i].ranks.count; k++)
            node_of[rows.shown.items[i].ranks.items[k]] = i;
    }
    if (rows.left_out.count + diagnosis->not_read.count > 0)
        fprintf(out, "  n%zu [label=\"%zu ranks not shown\\n%zu not read\", style=dashed];\n",
                others, rows.left_out.count, diagnosis->not_read.count);
    for (size_t i = 0; i < rows.shown.count; i++)
        print_edges(out, &rows, i, node_of);
    fputs("}\n", out);
    free(summary.text);
    free(node_of);
    rows_free(&rows);
}
