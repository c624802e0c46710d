#include "companion.h"

#include "log_files.h"
#include "text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define LINE_START "{\"format\": 1, \"kind\": "

static void append_and_free(const char *log, struct text *line, int more_flags)
{
    struct path path;
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int fd = open(log_file(&path, log, ".meta"), flags | more_flags, 0666);
    if (fd >= 0) {
        text_write(line, fd);
        close(fd);
    }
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
    append_and_free(log, &line, first_record == 0 ? O_TRUNC : 0);
}

void companion_add_restart(const char *log, int rank, int64_t wtime_us)
{
    struct text line = {0};
    text_printf(&line, LINE_START "\"restart\", \"rank\": %d, \"wtime_us\": %" PRId64 "}\n", rank,
                wtime_us);
    append_and_free(log, &line, 0);
}
