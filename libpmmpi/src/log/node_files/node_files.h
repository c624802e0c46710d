/* The files that one node writes in one run: its journal, its accelerators and its phases. */
#ifndef PMMPI_NODE_FILES_H
#define PMMPI_NODE_FILES_H

#include "accelerator_log.h"
#include "phase_log.h"

/* Starts as {0}. */
struct node_files {
    uint64_t run_start;
    struct journal journal;
    struct accelerator_log accelerators;
    struct phase_log phases;
};

/*
 * `run_start` is where the run starts in the log, which must outlast the files. With `resume` they
 * go on from an earlier monitor's.
 */
bool node_files_open(struct node_files *files, const char *log, uint64_t run_start, int rank,
                     bool resume, struct reason *why_not);

/* Also writes the changes of phase so far. False if anything was lost. */
bool node_files_add(struct node_files *files, const struct record *record, struct reason *why_not);

/*
 * Puts the files, and the log's state, under another rank. None of the records may be in the log
 * yet. A kill leaves them whole under one rank or the other.
 */
bool node_files_rename(struct node_files *files, int rank, struct reason *why_not);

void node_files_close(struct node_files *files);

/* Removes a node's accelerators and phases, and their folders if those are then empty. */
void node_files_remove(const char *log, uint64_t run_start, int rank);

#endif
