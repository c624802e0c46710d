/* TABLE.regions: what a table's rows can't hold. docs/roofline-files.md has the format. */
#ifndef ROOFLINE_REGION_FILE_H
#define ROOFLINE_REGION_FILE_H

#include "region_tree.h"
#include "table.h"

/* The process's and the machine's running totals, from which readers tell a busy machine. */
struct load_reading {
    uint64_t elapsed_ns, cpu_ns, run_queue_ns, machine_cpu_ns;
};

/* One that is {0} or closed takes stops and drops them. Callers do the locking. */
struct region_file {
    char *path;
    off_t first_row_offset;
    const char *source;
    /* The stops since the last line. */
    struct region_set roots;
    struct load_reading at_last_line;
    size_t nodes_at_last_line;
};

/* Readers can do without the file, so a failure to write it is passed over. */
void region_file_open(struct region_file *file, const struct table *table, bool append);

/* `rows` have been added to the table, which has set their label. */
void region_file_add(struct region_file *file, const struct region_stop *stop,
                     const struct table_stop *rows);

/* Takes the inner nodes of a region that got no rows. `outer` is as in struct region_stop. */
void region_file_adopt(struct region_file *file, struct region_set *inner,
                       struct region_set *outer);

void region_file_flush(struct region_file *file);

/* In a forked child, whose parent writes the stops so far. */
void region_file_restart(struct region_file *file);

void region_file_close(struct region_file *file);

#endif
