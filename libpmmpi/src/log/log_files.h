/*
 * The names of a log's files.
 *
 *   LOG                  the records
 *   LOG.meta             what the records can't hold                    metadata.c
 *   LOG.accel/FIRST.RANK the accelerators of one node in one run        accelerator_log.c
 *   LOG.torn             the pieces of records that were cut short      recovery.c
 *   LOG.d/               there while a run is open, or after a kill
 *   LOG.d/owner.N        the run that holds the log                     log_lock.c
 *   LOG.d/state          how much of the log and the journals counts    log_state.c
 *   LOG.d/RANK.journal   every record of one monitor                    journal.c
 */
#ifndef PMMPI_LOG_FILES_H
#define PMMPI_LOG_FILES_H

#include "diagnostic.h"

#include <limits.h>

/* A log's absolute path, short enough for any of the suffixes above. */
enum { LOG_PATH_SIZE = PATH_MAX - 128 };

struct path {
    char text[PATH_MAX];
};

/* The log's path with a suffix. Returns path->text. */
const char *log_file(struct path *path, const char *log, const char *suffix_format, ...)
    PRINTF_LIKE(3, 4);

/* Makes a folder beside the log if it is missing, and refuses a link in its place. */
bool log_make_folder(const char *log, const char *suffix, struct reason *why_not);

/* Makes the log's folder, and gives a path that outlasts a chdir and is the same through links. */
bool log_resolve(const char *name, char log[LOG_PATH_SIZE], struct reason *why_not);

#endif
