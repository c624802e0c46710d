#include "companion.h"

#include "file_io.h"
#include "log_files.h"
#include "text.h"

#include <inttypes.h>

#define LINE_START "{\"format\": 1, \"kind\": "

static void append_and_free(const char *log, struct text *line, bool start_afresh)
{
    struct path path;
    if (!line->out_of_memory)
        append_to_file(log_file(&path, log, ".meta"), line->data, line->length, start_afresh);
    text_free(line);
}

static void describe_node(struct text *line, const struct node_description *node)
{
    text_printf(line, "{\"rank\": %d, \"name\": ", node->rank);
    text_add_json_string(line, node->name);
    text_printf(line, ", \"source\": ");
    text_add_json_string(line, node->source);
    text_printf(line,
                ", \"simulated\": %s, \"wtime_us\": %" PRId64 ", \"unix_time_us\": %" PRId64 "}",
                node->simulated ? "true" : "false", node->wtime_us, node->unix_time_us);
}

void companion_add_run(const char *log, uint64_t first_record, const struct node_description *nodes,
                       int node_count)
{
    struct text line = {0};
    text_printf(&line, LINE_START "\"run\", \"first_record\": %" PRIu64 ", \"nodes\": [",
                first_record);
    for (int i = 0; i < node_count; i++) {
        text_printf(&line, "%s", i > 0 ? ", " : "");
        describe_node(&line, &nodes[i]);
    }
    text_printf(&line, "]}\n");
    /* Beside an empty log, any older lines are about a log that has been removed. */
    append_and_free(log, &line, first_record == 0);
}

void companion_add_restart(const char *log, int rank, int64_t wtime_us)
{
    struct text line = {0};
    text_printf(&line, LINE_START "\"restart\", \"rank\": %d, \"wtime_us\": %" PRId64 "}\n", rank,
                wtime_us);
    append_and_free(log, &line, false);
}
