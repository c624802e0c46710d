/* A rank's state as a JSON file. The reference manual has the format. */
#ifndef MPIDBG_TOOL_SNAPSHOT_H
#define MPIDBG_TOOL_SNAPSHOT_H

#include "state/job.h"

enum { SNAPSHOT_FORMAT = 1 };

/* The words for the values of enumerations, and for the bits of a request's flags, in order. */
extern const char *const call_kind_words[MPID_CALL_FINALIZE + 1];
extern const char *const progress_words[PROGRESS_NONE_SEEN + 1];
extern const char *const activity_words[ACTIVITY_STOPPED + 1];
extern const char *const request_flag_words[5];

/* Prints one line. */
void print_snapshot(FILE *out, const struct rank *rank);

/* Each of these returns what went wrong, as one of the job's strings, or NULL. */

/* Makes the folder if need be, and replaces the files of the job's processes. */
const char *snapshots_save(struct job *job, const char *folder);
/* Adds the ranks of a folder's snapshots to the job, or that of one file. */
const char *snapshots_load(struct job *job, const char *path);
/* Adds the ranks of snapshots that follow one another in a text. */
const char *snapshots_parse(struct job *job, const char *text, size_t size);

#endif
