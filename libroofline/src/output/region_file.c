#include "region_file.h"

#include "cancellation.h"
#include "file_io.h"
#include "sampler/load.h"
#include "traffic/traffic.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { REGIONS_FORMAT = 1, MAX_NODES_IN_A_LINE = 4096 };

#define LINE_INTERVAL_NS (10 * NS_PER_SECOND)
/* A forked child may end at any time, unannounced. */
#define CHILDS_LINE_INTERVAL_NS (100 * NS_PER_MS)

static struct load_reading read_load(void)
{
    return (struct load_reading){monotonic_ns(), clock_ns(CLOCK_PROCESS_CPUTIME_ID),
                                 process_run_queue_ns(), machine_cpu_ns()};
}

/* In full, since the program may change folder. */
static char *path_beside(const char *table)
{
    char *folder = table[0] == '/' ? NULL : getcwd(NULL, 0), *path;
    if (asprintf(&path, "%s%s%s.regions", folder ? folder : "", folder ? "/" : "", table) < 0)
        path = NULL;
    free(folder);
    return path;
}

void region_file_open(struct region_file *file, const struct table *table, bool append)
{
    region_file_close(file);
    file->path = path_beside(table->path);
    file->first_row_offset = table->first_row_offset;
    file->at_last_line = read_load();
    /* An empty table has no earlier runs, whatever lies beside it. */
    if (file->path && (!append || table->was_empty))
        unlink(file->path);
}

static void write_growth(struct text *line, const char *key, uint64_t before, uint64_t now)
{
    /* A thread that ends takes its time in the run queue out of the sum. */
    if (now > 0)
        text_printf(line, ", \"%s\": %" PRIu64, key, now > before ? now - before : 0);
}

void region_file_flush(struct region_file *file)
{
    if (file->roots.count == 0)
        return;
    int cancel_state = cancellation_hold();
    struct load_reading before = file->at_last_line, now = read_load();
    struct text line = {0};
    text_printf(&line,
                "{\"kind\": \"roofline-regions\", \"format\": %d, \"offset\": %lld, \"pid\": %d, "
                "\"source\": \"%s\"",
                REGIONS_FORMAT, (long long)file->first_row_offset, (int)getpid(), file->source);
    write_growth(&line, "elapsed_ns", before.elapsed_ns, now.elapsed_ns);
    write_growth(&line, "cpu_ns", before.cpu_ns, now.cpu_ns);
    write_growth(&line, "run_queue_ns", before.run_queue_ns, now.run_queue_ns);
    write_growth(&line, "machine_cpu_ns", before.machine_cpu_ns, now.machine_cpu_ns);
    text_printf(&line, ", \"traffic\": %s, \"regions\": ", traffic_settings_json());
    region_tree_write(&file->roots, &line);
    text_printf(&line, "}\n");
    if (!line.out_of_memory)
        append_to_file(file->path, line.data, line.length, false);
    text_free(&line);
    cancellation_restore(cancel_state);
    file->at_last_line = now;
    file->nodes_at_last_line = region_tree_node_count();
}

void region_file_add(struct region_file *file, const struct region_stop *stop,
                     const struct table_stop *rows)
{
    if (!file->path || !rows->label)
        return;
    file->source = rows->type;
    region_tree_add(stop->outer ? stop->outer : &file->roots, stop, rows->label, rows->label_length,
                    rows->is_partial);
    if (stop->outer)
        return;
    uint64_t interval_ns = rows->write_at_once ? CHILDS_LINE_INTERVAL_NS : LINE_INTERVAL_NS;
    if (rows->ended_ns >= file->at_last_line.elapsed_ns + interval_ns ||
        region_tree_node_count() >= file->nodes_at_last_line + MAX_NODES_IN_A_LINE)
        region_file_flush(file);
}

void region_file_adopt(struct region_file *file, struct region_set *inner, struct region_set *outer)
{
    struct region_set *parent = outer ? outer : &file->roots;
    region_tree_move(file->path ? parent : NULL, inner);
}

void region_file_restart(struct region_file *file)
{
    region_tree_restart();
    region_tree_move(NULL, &file->roots);
    if (file->path)
        file->at_last_line =
            (struct load_reading){.elapsed_ns = monotonic_ns(), .machine_cpu_ns = machine_cpu_ns()};
}

void region_file_close(struct region_file *file)
{
    region_file_flush(file);
    region_tree_restart();
    free(file->path);
    *file = (struct region_file){.nodes_at_last_line = region_tree_node_count()};
}
