/*
 * Moves the monitors' journals into the shared log. Every call is collective over the monitors.
 *
 * The first monitor leads: it holds the log, and decides when and how to merge. Whatever fails on
 * one monitor, all make the same MPI calls, and the records stay in the journals.
 */
#ifndef PMMPI_MERGE_H
#define PMMPI_MERGE_H

#include "log/journal.h"
#include "log/log_store.h"

#include <mpi.h>

struct merger {
    MPI_Comm monitors;
    /* Those that have a journal, and so can see the log. MPI_COMM_NULL for the others. */
    MPI_Comm writers;
    int monitor_count;
    bool leads;
    char log[LOG_PATH_SIZE];
    /* Where this run starts in the log. */
    uint64_t run_start;
    /* How many of this monitor's records are in the log. */
    uint64_t merged;
    /* Every monitor's records are. */
    bool all_merged;

    /* For the leader only. */
    struct log_store store;
    struct node_description *nodes;
    struct text job;
    struct metadata_place place;
    uint64_t *added;
    bool has_failed;
    uint64_t opened_ns;
    uint64_t spent_ns;
    uint64_t slowest_ns;
    uint64_t next_due_ns;
};

/* Takes over `monitors`. On failure the leader has said why, and there is nothing to close. */
bool merger_open(struct merger *merger, MPI_Comm monitors, const char *log_name,
                 const struct node_description *node);

/* Adds the run's line to the metadata, and replaces it once the nodes have their CPU times. */
void merger_describe_run(struct merger *merger, char *const command[], int ranks);
void merger_describe_end(struct merger *merger, const struct node_description *node);

/* Once each monitor has tried to make its journal. */
void merger_start(struct merger *merger, struct journal *journal);

/* Merges a bounded part of the journals, if that keeps merges under 1% of the run's time. */
void merger_merge_if_due(struct merger *merger, struct journal *journal);

void merger_merge_all(struct merger *merger, struct journal *journal);

/* Close the journals first: NFS can't remove a file that is open. */
void merger_close(struct merger *merger);

#endif
