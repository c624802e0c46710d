/*
 * The names of a log's files.
 *
 *   LOG                   the records
 *   LOG.meta              what the records can't hold                    metadata.c
 *   LOG.accel/FIRST.RANK  the accelerators of one node in one run        accelerator_log.c
 *   LOG.phases/FIRST.RANK the named phases of one node in one run        phase_log.c
 *   LOG.torn              the pieces of records that were cut short      recovery.c
 *   LOG.launch            the nodes of pmmpi-run's launch so far         launch_file.c
 *   LOG.d/                there while a run is open, or after a kill
 *   LOG.d/owner.N         the run that holds the log                     log_lock.c
 *   LOG.d/mutex.LAUNCH.N  the monitor of a launch that is changing it    shared_run.c
 *   LOG.d/state           how much of the log and the journals counts    log_state.c
 *   LOG.d/RANK.journal    every record of one monitor                    journal.c
 */
#ifndef PMMPI_LOG_FILES_H
#define PMMPI_LOG_FILES_H

#include "text.h"

#include <limits.h>

/* A log's absolute path, short enough for any of the suffixes above. */
enum { LOG_PATH_SIZE = PATH_MAX - 128 };

#define LAUNCH_SUFFIX ".launch"

struct path {
    char text[PATH_MAX];
};

/* The log's path with a suffix. Returns path->text. */
const char *log_file(struct path *path, const char *log, const char *suffix_format, ...)
    PRINTF_LIKE(3, 4);

/* Makes a folder beside the log if it is missing, and refuses a link in its place. */
bool log_make_folder(const char *log, const char *suffix, struct reason *why_not);

/* Replaces one of the files atomically. */
bool log_replace_file(const char *log, const char *suffix, const struct text *contents,
                      struct reason *why_not);

/* Counts the files of LOG.d that match the shell pattern, and calls `visit`, if given, for each. */
int log_folder_each(const char *log, const char *pattern,
                    void (*visit)(const char *path, void *context), void *context);

/* Makes the log's folder, and gives a path that outlasts a chdir and is the same through links. */
bool log_resolve(const char *name, char log[LOG_PATH_SIZE], struct reason *why_not);

#endif
