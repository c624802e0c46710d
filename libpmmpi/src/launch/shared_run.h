/*
 * One run that the monitors of a launch write together, with no channel but the log's folder.
 *
 * The first monitor opens the run, the others join it, each merges its own journal as it leaves,
 * and the last one closes the run. A monitor changes the shared files only while it holds the
 * launch's mutex.
 */
#ifndef PMMPI_SHARED_RUN_H
#define PMMPI_SHARED_RUN_H

#include "launch.h"
#include "launch_file.h"
#include "log/lock/log_lock.h"
#include "log/node_files/node_files.h"

/* Starts as {0}, and the caller sets the members down to `self.key`. */
struct shared_run {
    struct launch launch;
    /* The process that started this monitor. */
    pid_t command;
    struct node_description *description;
    /* The ranks that have come to this node. */
    const struct rank_set *ranks;
    /* What the run's line says, if this node has its lowest rank. */
    const char *program;
    const struct text *job;
    /* Is called now and then during a long wait for the mutex. It may only add to `ranks`. */
    void (*while_waiting)(void *context);
    void *context;
    struct launch_node self;

    /* The log that was named, whose folder holds the mutex, and the one that is written. */
    char named_log[LOG_PATH_SIZE];
    char log[LOG_PATH_SIZE];
    struct log_lock mutex;
    /* Who was last found holding the mutex, and since when. */
    uint64_t holder;
    uint64_t holder_seen_ns;
    struct log_lock owner;
    /* As it was when this monitor last held the mutex. */
    struct launch_file file;
    /* An earlier monitor of this node has ended. `description` and `self` go on from its own. */
    bool resumes;
    /* The run has lasted long enough for its end to wait for the disk. */
    bool is_synced;
    /* How many of this monitor's records are in the log. */
    uint64_t merged;
};

/* Joins the launch's run in the named log, or opens one there or beside it. */
bool shared_run_join(struct shared_run *run, const char *log_name, struct reason *why_not);

/* Every change stands between these two. Unlocking publishes `description` and `self`. */
bool shared_run_lock(struct shared_run *run, struct reason *why_not);
void shared_run_unlock(struct shared_run *run);

/* Merges the node's journal and closes its files. False if the records stay in the journal. */
bool shared_run_leave(struct shared_run *run, struct node_files *files, struct reason *why_not);

/* Whether some node of the run is logged under that rank. */
bool shared_run_has_node(const struct shared_run *run, int rank);

/* Reads what the other monitors have published. False if nothing more can be learnt. */
bool shared_run_refresh(struct shared_run *run);

#endif
