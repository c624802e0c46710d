/* LOG.phases/FIRST.RANK: when each named phase of one node began, in one run. */
#ifndef PMMPI_PHASE_LOG_H
#define PMMPI_PHASE_LOG_H

#include "descriptor.h"
#include "log/log_files.h"
#include "text.h"

#include <stdint.h>

/* Room for a name and its NUL. */
enum { PHASE_NAME_SIZE = 256 };

/* Starts as {0}, but for its path. The file is made for the first phase. */
struct phase_log {
    struct path path;
    struct descriptor file;
    /* The present phase, or "". */
    char name[PHASE_NAME_SIZE];
    int64_t wtime_us;
    struct text unwritten;
};

/* Copies a name that may be too long, and cuts it between characters. NULL gives "". */
void phase_name_copy(char copy[PHASE_NAME_SIZE], const char *name);

/* Notes a change of phase in memory. "" is no phase. */
void phase_log_add(struct phase_log *log, int64_t wtime_us, const char name[PHASE_NAME_SIZE]);

/* Writes the changes so far. `main_log` is LOG. */
bool phase_log_flush(struct phase_log *log, const char *main_log, struct reason *why_not);

#endif
