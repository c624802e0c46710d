/* LOG.accel/FIRST.RANK: one node's accelerators in one run, with a row for each of its records. */
#ifndef PMMPI_ACCELERATOR_LOG_H
#define PMMPI_ACCELERATOR_LOG_H

#include "log/journal.h"
#include "log/log_files.h"

/* Starts as {0}, but for its path. The file is made for the first row. */
struct accelerator_log {
    struct path path;
    struct descriptor file;
    int count;
    /* The rows before that of the journal's first record. */
    uint64_t first_row;
};

/* Goes on with a file that an earlier monitor of this node left, if there is one. */
void accelerator_log_resume(struct accelerator_log *log, const struct journal *journal);

/*
 * Writes the row of the journal's next record. Accelerators that are new to the file get their
 * present energy in the earlier rows, so that they count from now on.
 */
bool accelerator_log_write(struct accelerator_log *log, struct journal *journal, double time,
                           const struct accelerator_reading readings[], int count,
                           struct reason *why_not);

#endif
