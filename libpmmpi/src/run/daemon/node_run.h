/* One node's part of a run under pmmpi-run: its monitor, and its place among the launch's nodes. */
#ifndef PMMPI_NODE_RUN_H
#define PMMPI_NODE_RUN_H

#include "launch/shared_run.h"
#include "node/monitor.h"
#include "run/run_options.h"
#include "watched_ranks.h"

/* What the rank that starts a monitor hands to it. */
struct monitor_plan {
    const struct run_options *options;
    struct settings settings;
    struct launch launch;
    uint64_t node_key;
    pid_t starter;
};

struct node_run {
    struct monitor monitor;
    const struct monitor_plan *plan;
    const struct watched_ranks *ranks;
    struct shared_run shared;
    enum { AWAITING_COUNTERS, LOGGING, NOT_LOGGING } stage;
    /* From monitor_open. */
    struct reason about_counters;
    bool has_announced;
    bool keeps_its_rank;
    char program[PHASE_NAME_SIZE];
    bool has_mpi_program;
    struct text job;
    double start_time;
    struct cpu_times start_cpu;
    /* Taken when the last rank ended. */
    struct sample last;
    struct cpu_times last_cpu;
};

/* `while_waiting` is as for struct shared_run. */
void node_run_open(struct node_run *run, const struct monitor_plan *plan,
                   const struct watched_ranks *ranks, void (*while_waiting)(void *context),
                   void *context);

/* Takes in new accelerators, and a lower rank. It starts to log once the node has counters. */
void node_run_update(struct node_run *run);

/* A sample, or a step or a phase from a message. */
void node_run_sample(struct node_run *run);
void node_run_mark(struct node_run *run, const struct message *mark);

/* A phase takes no reading by itself, since it may have begun long before. */
void node_run_read_for_phase(struct node_run *run);

/* The run is named for its first MPI program, in place of a script that starts it. */
void node_run_name_program(struct node_run *run, const char *name);

/* Once a run has lasted a while: says what the node measures, and guards against a power cut. */
void node_run_settle(struct node_run *run);

/* Takes the reading that will be the last record, unless more ranks come. */
void node_run_read_last(struct node_run *run);

/* Whether other nodes of the launch are running, and whether ranks have yet to come to any node. */
void node_run_look_around(struct node_run *run, bool *others_run, bool *ranks_are_missing);

/* If all nodes of a run discard it, it is taken out of the log. */
void node_run_close(struct node_run *run, bool discard);

#endif
