/* A node's monitor: it reads the node's sources into its files, and waits for no other node. */
#ifndef PMMPI_MONITOR_H
#define PMMPI_MONITOR_H

#include "energy_total.h"
#include "log/metadata.h"
#include "log/node_files/node_files.h"
#include "shared_accelerators.h"
#include "ticker.h"

enum { BASELINE_STEP = -1, SAMPLE_SUBSTEP = 0, EDGE_SUBSTEP = 1 };

enum record_result {
    RECORD_DONE,
    /* A counter could not be read, or the record could not be saved. */
    RECORD_FAILED,
    /* The node's controller restarted. This outranks a failure, since it is told only once. */
    RECORD_RESTARTED,
};

/* A reading that is not yet a record. */
struct sample {
    double time;
    enum read_status status;
    struct measurement measurement;
    int accelerator_count;
};

struct monitor {
    struct node_description node;
    /* NULL until the monitor is started. */
    const char *log;
    uint64_t poll_ns;
    /* The log's clock, in seconds. */
    double (*wtime)(void);
    /* That clock at one moment, for the threads that may not call it. */
    double origin_wtime;
    uint64_t origin_ns;
    /* Adds an event to the metadata. It may be replaced where other monitors rewrite that file. */
    void (*note_event)(struct monitor *monitor, const char *kind, double time);
    struct ticker poller;
    struct ticker sampler;

    /* Guards the rest while either thread runs. */
    pthread_mutex_t lock;
    struct node_meter meter;
    struct shared_accelerators shared;
    struct node_files files;
    /* The last record's label, and the time of the last reading. */
    int step;
    int substep;
    double time;
    /* Added to each energy, by a monitor that goes on from an earlier one. */
    struct measurement offsets;
    /* Of a sampled run. */
    struct energy_total total;
    int gaps_noted;
    bool logs_no_accelerators;
    bool said_read_failed;
    bool said_write_failed;
};

/*
 * `sample_ns` is 0 unless the run will be sampled. False if this process sees no counters. *why_not
 * then says why, or else which were denied, if meter.was_denied. Close the monitor in either case.
 */
bool monitor_open(struct monitor *monitor, int rank, const struct settings *settings,
                  double (*wtime)(void), uint64_t sample_ns, struct reason *why_not);

/* The id of the table in which other processes of the node can add accelerators, or -1. */
int monitor_shared_table(const struct monitor *monitor);

/* Whether it has any, of its own or from other processes. It takes in those that are new. */
bool monitor_has_counters(struct monitor *monitor);

/* Tell the user of the node's sources, and of nodes that have none or were denied some. */
void monitor_announce(const struct monitor *monitor);
void say_no_counters(int node_count, const struct settings *settings, const struct reason *why);
void say_counters_denied(int node_count, const struct settings *settings, const struct reason *why);

/* Opens the node's files and starts polling. The arguments are as for node_files_open. */
bool monitor_start(struct monitor *monitor, const char *log, uint64_t run_start, bool resume);

enum record_result monitor_record(struct monitor *monitor, int step, int substep);

/* A record in two halves. A monitor can be read before it is started. */
void monitor_read(struct monitor *monitor, struct sample *sample);
void monitor_save(struct monitor *monitor, const struct sample *sample, int step, int substep);

/* A measurement as it is logged. */
struct measurement monitor_with_offsets(const struct monitor *monitor, const struct sample *sample);

/* While sampling, a thread adds a record at each interval, and the journal is not to be read. */
void monitor_start_sampling(struct monitor *monitor);
/* Stopping returns the last step. */
int monitor_stop_sampling(struct monitor *monitor);

/* Labels the samples from now on, and takes one if the step is new. Any thread may call it. */
void monitor_set_step(struct monitor *monitor, int step);

/* Names what follows now, and takes a record for that. "" is no phase. */
void monitor_set_phase(struct monitor *monitor, const char name[PHASE_NAME_SIZE]);

/* The same in two halves, for a phase that began at `time`, or now if that is NaN. */
void monitor_note_phase(struct monitor *monitor, const char name[PHASE_NAME_SIZE], double time);
void monitor_read_for_phase(struct monitor *monitor);

void monitor_close(struct monitor *monitor);

#endif
