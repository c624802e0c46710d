/* LOG.accel/FIRST.RANK: one node's accelerators in one run, with a row for each of its records. */
#ifndef PMMPI_ACCELERATOR_LOG_H
#define PMMPI_ACCELERATOR_LOG_H

#include "diagnostic.h"
#include "record.h"

#include <stdint.h>

struct accelerator_log {
    /* -1 if there is no file. */
    int fd;
    int count;
};

/* `run_start` is where the run starts in the log. */
bool accelerator_log_create(struct accelerator_log *file, const char *log, uint64_t run_start,
                            int rank, int count, struct reason *why_not);

/* `row` counts the node's records in this run. With no file, it does nothing. */
bool accelerator_log_write(const struct accelerator_log *file, uint64_t row, double time,
                           const struct accelerator_reading readings[], struct reason *why_not);

void accelerator_log_close(struct accelerator_log *file);

#endif
