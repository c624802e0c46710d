/* The output table: the text of its rows, and when they reach the file. Callers do the locking. */
#ifndef ROOFLINE_TABLE_H
#define ROOFLINE_TABLE_H

#include "descriptor.h"
#include "locations.h"
#include "text.h"

#include <sys/types.h>

/* A table that is {0}, closed or has failed takes rows and drops them. */
struct table {
    bool is_open;
    bool is_regular_file, was_empty;
    /* Unused for stdout, which is the program's to redirect. */
    struct descriptor file;
    /* NULL for stdout. */
    const char *path;
    /* Finds the file again after the program has changed folder. NULL for what isn't a file. */
    char *full_path;
    /* Stands in for LARM_INFO on Open MPI's other nodes, or is NULL. */
    char *forwarded_suffix;
    off_t first_row_offset;
    uint64_t flushed_ns;
    struct text rows;
};

/* The rows of one stop. */
struct table_stop {
    const struct location_total *totals;
    int count;
    const char *type;
    const char *info;
    uint64_t ended_ns;
    bool write_at_once;
    /* Set by table_add. The label is as the rows spell it, and lasts until the next call. */
    const char *label;
    size_t label_length;
    bool is_partial;
};

/* `path` must outlast the table. */
bool table_open(struct table *table, const char *path, bool append, struct reason *why_not);
/* The calling thread can't be cancelled in here. */
void table_add(struct table *table, struct table_stop *stop);
void table_flush(struct table *table);
void table_discard_buffered_rows(struct table *table);
void table_close(struct table *table);

#endif
