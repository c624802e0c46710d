/* Stands between the libraries and the system, to watch their calls and to make them fail. */
#ifndef TESTS_FAULTS_H
#define TESTS_FAULTS_H

#include <stdbool.h>

extern struct faults {
    /* The process is killed at this call that changes a file, halfway through it if it writes. */
    int changes_until_kill;
    /* As on Lustre without flock. */
    bool no_locks;
    bool no_links;
    /* `freshness` gives a new number this many times. */
    int unsettled_reads;
    /* Writes fail for files whose path holds this. */
    const char *full_for;
    /* Files whose path holds this can't be opened, as on a node that lacks the mount. */
    const char *hidden;
    /* Is added to the monotonic clock, so that a merge falls due without a wait. */
    _Atomic int skipped_seconds;
    /* Is skipped at each MPI_File_write_ordered. */
    int merge_seconds;
    /* What MPI says that it is. */
    const char *library_version;
    /* Is opened in place of /proc/stat. */
    const char *cpu_times;
    /* Reads of files whose path holds this are counted, whichever thread makes them. */
    const char *_Atomic watched;
    _Atomic int watched_reads;
} faults;

/* How often MPI-IO has been asked to write. */
extern int log_writes;

/* Whether the path of an open file holds this text. */
bool path_holds(int fd, const char *text);

void open_notes(int rank);
void take_note(const char *key, long value);

#endif
