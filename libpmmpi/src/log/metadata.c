#include "metadata.h"

#include "file_io.h"
#include "log_files.h"
#include "setting.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LINE_START "{\"format\": 1, \"kind\": "
#define RUN_START LINE_START "\"run\", "

static const char *scheduler_job_id(void)
{
    static const char *const variables[] = {"FLUX_JOB_ID", "SLURM_JOB_ID", "PBS_JOBID",
                                            "LSB_JOBID"};
    const char *id = NULL;
    for (size_t i = 0; !id && i < sizeof variables / sizeof *variables; i++)
        id = setting_text(variables[i]);
    return id;
}

void metadata_describe_job(struct text *job, char *const command[], long ranks, const char *label)
{
    text_printf(job, ", \"command\": [");
    for (size_t i = 0; command[i]; i++) {
        text_printf(job, "%s", i > 0 ? ", " : "");
        text_add_json_string(job, command[i]);
    }
    if (ranks < 0)
        text_printf(job, "], \"ranks\": null");
    else
        text_printf(job, "], \"ranks\": %ld", ranks);
    text_printf(job, ", \"job_id\": ");
    text_add_json_string(job, scheduler_job_id());
    text_printf(job, ", \"label\": ");
    text_add_json_string(job, label);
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

static void describe_end(struct text *line, const struct node_description *node)
{
    if (node->stage != NODE_IS_LINKED)
        text_printf(line, ", \"ended\": %s", node->stage == NODE_HAS_ENDED ? "true" : "false");
    if (node->signal)
        text_printf(line, ", \"signal\": %d", node->signal);
    if (node->exit_status)
        text_printf(line, ", \"exit_status\": %d", node->exit_status);
    else if (node->has_unknown_ending)
        text_printf(line, ", \"exit_status\": null");
    if (node->cpu.all_us <= 0)
        return;
    text_printf(line, ", \"busy_cpu_us\": %" PRId64 ", \"all_cpu_us\": %" PRId64, node->cpu.busy_us,
                node->cpu.all_us);
    if (node->cpu.job_us >= 0)
        text_printf(line, ", \"job_cpu_us\": %" PRId64, node->cpu.job_us);
}

static void describe_node(struct text *line, const struct node_description *node)
{
    text_printf(line, "{\"rank\": %d, \"name\": ", node->rank);
    text_add_json_string(line, node->name);
    text_printf(line, ", \"source\": ");
    text_add_json_string(line, node->source);
    describe_sources(line, node);
    describe_end(line, node);
    text_printf(line,
                ", \"simulated\": %s, \"wtime_us\": %" PRId64 ", \"unix_time_us\": %" PRId64 "}",
                node->simulated ? "true" : "false", node->wtime_us, node->unix_time_us);
}

/* Without the line's end. */
static void describe_run(struct text *line, const struct run_description *run)
{
    text_printf(line, RUN_START "\"first_record\": %" PRIu64 ", \"program\": ", run->first_record);
    text_add_json_string(line, run->program);
    text_add(line, run->job->data, run->job->length);
    if (run->logged_ranks > 0)
        text_printf(line, ", \"logged_ranks\": %ld", run->logged_ranks);
    line->out_of_memory |= run->job->out_of_memory;
    text_printf(line, ", \"interval_us\": %" PRIu64 ", \"nodes\": [",
                run->nodes[0].sample_ns / 1000);
    for (int i = 0; i < run->node_count; i++) {
        text_printf(line, "%s", i > 0 ? ", " : "");
        describe_node(line, &run->nodes[i]);
    }
    text_printf(line, "]}");
}

/* False if someone has replaced the file. */
static bool holds_run(int fd, uint64_t size, const struct metadata_place *place)
{
    char start[sizeof RUN_START - 1];
    return place->length > 0 && place->offset + place->length <= size &&
           read_fully(fd, start, sizeof start, (off_t)place->offset) &&
           memcmp(start, RUN_START, sizeof start) == 0;
}

/* Blanks, which readers skip, take the room first, so that a full disk spoils no line. */
static bool grow(int fd, uint64_t size, uint64_t wanted)
{
    struct text blanks = {0};
    text_printf(&blanks, "%*s", (int)(wanted - size), "");
    bool grown = !blanks.out_of_memory &&
                 write_fully(fd, blanks.data, blanks.length, (off_t)size) == blanks.length;
    text_free(&blanks);
    return grown;
}

/* In place, since the file may hold many earlier runs. The lines after this one move with it. */
static void put_line(int fd, uint64_t size, struct text *line, struct metadata_place *place)
{
    if (!holds_run(fd, size, place))
        *place = (struct metadata_place){.offset = size};
    int padding = place->length > line->length ? (int)(place->length - line->length - 1) : 0;
    text_printf(line, "%*s\n", padding, "");
    uint64_t length = line->length, end = place->offset + place->length;
    char *rest = text_reserve(line, size - end);
    if (!rest || !read_fully(fd, rest, size - end, (off_t)end))
        return;
    line->length += size - end;
    if (grow(fd, size, place->offset + line->length) &&
        write_fully(fd, line->data, line->length, (off_t)place->offset) == line->length)
        place->length = length;
}

static int open_metadata(struct path *path, const char *log, int flags, uint64_t *size)
{
    struct stat status = {0};
    int fd = open(log_file(path, log, ".meta"),
                  flags | O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
    if (fd >= 0 && fstat(fd, &status) != 0) {
        close(fd);
        return -1;
    }
    *size = (uint64_t)status.st_size;
    return fd;
}

void metadata_write_run(const char *log, const struct run_description *run,
                        struct metadata_place *place)
{
    struct path path;
    uint64_t size;
    /* Beside an empty log, any older lines are about a log that has been removed. */
    bool starts_afresh = run->first_record == 0 && place->length == 0;
    int fd = open_metadata(&path, log, O_CREAT | (starts_afresh ? O_TRUNC : 0), &size);
    if (fd < 0)
        return;
    struct text line = {0};
    describe_run(&line, run);
    put_line(fd, size, &line, place);
    text_free(&line);
    close(fd);
}

void metadata_remove_run(const char *log, const struct metadata_place *place)
{
    struct path path;
    uint64_t size;
    int fd = open_metadata(&path, log, 0, &size);
    if (fd < 0)
        return;
    if (holds_run(fd, size, place) && ftruncate(fd, (off_t)place->offset) == 0 &&
        place->offset == 0)
        unlink(path.text);
    close(fd);
}

void metadata_add_event(const char *log, const char *kind, int rank, int64_t wtime_us)
{
    struct text line = {0};
    text_printf(&line, LINE_START "\"%s\", \"rank\": %d, \"wtime_us\": %" PRId64 "}\n", kind, rank,
                wtime_us);
    struct path path;
    if (!line.out_of_memory)
        append_to_file(log_file(&path, log, ".meta"), line.data, line.length, false);
    text_free(&line);
}
