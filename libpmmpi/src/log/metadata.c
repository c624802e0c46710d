#include "metadata.h"

#include "file_io.h"
#include "log_files.h"
#include "text.h"

#include <errno.h>
#include <inttypes.h>

#define LINE_START "{\"format\": 1, \"kind\": "

static void append_and_free(const char *log, struct text *line, bool start_afresh)
{
    struct path path;
    if (!line->out_of_memory)
        append_to_file(log_file(&path, log, ".meta"), line->data, line->length, start_afresh);
    text_free(line);
}

static void describe_sources(struct text *line, const struct node_description *node)
{
    text_printf(line, ", \"sources\": {");
    for (int part = 0; part < PART_COUNT; part++) {
        text_printf(line, "%s\"%s\": ", part > 0 ? ", " : "", node_parts[part].name);
        text_add_json_string(line, node->source_of[part][0] ? node->source_of[part] : NULL);
    }
    text_printf(line, "}, \"accelerators\": %d, \"refresh_ms\": %d, \"estimated\": %s",
                node->accelerator_count, node->refresh_ms, node->estimated ? "true" : "false");
    if (node->scope[0])
        text_printf(line, ", \"scope\": \"%s\"", node->scope);
    if (node->estimated)
        text_printf(line, ", \"model_idle_mw\": %" PRId64 ", \"model_full_mw\": %" PRId64,
                    node->model_idle_mw, node->model_full_mw);
}

static void describe_node(struct text *line, const struct node_description *node)
{
    text_printf(line, "{\"rank\": %d, \"name\": ", node->rank);
    text_add_json_string(line, node->name);
    text_printf(line, ", \"source\": ");
    text_add_json_string(line, node->source);
    describe_sources(line, node);
    text_printf(line,
                ", \"simulated\": %s, \"wtime_us\": %" PRId64 ", \"unix_time_us\": %" PRId64 "}",
                node->simulated ? "true" : "false", node->wtime_us, node->unix_time_us);
}

void metadata_add_run(const char *log, uint64_t first_record, const struct node_description *nodes,
                      int node_count)
{
    struct text line = {0};
    text_printf(&line,
                LINE_START "\"run\", \"first_record\": %" PRIu64 ", \"program\": ", first_record);
    text_add_json_string(&line, program_invocation_short_name);
    text_printf(&line, ", \"interval_us\": %" PRIu64 ", \"nodes\": [", nodes[0].sample_ns / 1000);
    for (int i = 0; i < node_count; i++) {
        text_printf(&line, "%s", i > 0 ? ", " : "");
        describe_node(&line, &nodes[i]);
    }
    text_printf(&line, "]}\n");
    /* Beside an empty log, any older lines are about a log that has been removed. */
    append_and_free(log, &line, first_record == 0);
}

void metadata_add_event(const char *log, const char *kind, int rank, int64_t wtime_us)
{
    struct text line = {0};
    text_printf(&line, LINE_START "\"%s\", \"rank\": %d, \"wtime_us\": %" PRId64 "}\n", kind, rank,
                wtime_us);
    append_and_free(log, &line, false);
}
