/* Makes a log whole before a run adds to it. The caller holds its lock. */
#ifndef PMMPI_RECOVERY_H
#define PMMPI_RECOVERY_H

#include "diagnostic.h"

#include <stdint.h>

enum recovery_result {
    RECOVERED,
    /* What is there is no log, or can't be understood. It was left as it was. */
    RECOVERY_REFUSED,
    RECOVERY_FAILED,
};

/*
 * Creates the log if need be, merges what a dead run left in its journals, and takes off a torn
 * last record. *records is then the log's length. Being killed in here loses nothing.
 */
enum recovery_result recover_log(const char *log, uint64_t *records, struct reason *why_not);

#endif
