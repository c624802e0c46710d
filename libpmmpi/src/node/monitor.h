/* A node's monitor: it reads the node's sources into its journal, and waits for no other node. */
#ifndef PMMPI_MONITOR_H
#define PMMPI_MONITOR_H

#include "log/accelerator_log.h"
#include "log/journal.h"
#include "log/metadata.h"
#include "node_meter.h"
#include "ticker.h"

enum record_result {
    RECORD_DONE,
    /* A counter could not be read, or the record could not be saved. */
    RECORD_FAILED,
    /* The node's controller restarted. This outranks a failure, since it is told only once. */
    RECORD_RESTARTED,
};

struct monitor {
    struct node_description node;
    const char *log;
    uint64_t poll_ns;
    /* The log's clock, in seconds. */
    double (*wtime)(void);
    /* That clock at one moment, for the threads that may not call it. */
    double origin_wtime;
    uint64_t origin_ns;
    struct ticker poller;
    struct ticker sampler;

    /* Guards the rest while either thread runs. */
    pthread_mutex_t lock;
    struct node_meter meter;
    struct journal journal;
    struct accelerator_log accelerators;
    int sample_step;
    double last_read_time;
    int gaps_noted;
    bool said_read_failed;
    bool said_write_failed;
};

/*
 * `sample_ns` is 0 unless the run will be sampled. *why_not says why the node has no counters, or
 * else which were denied, if meter.was_denied.
 */
bool monitor_open(struct monitor *monitor, int rank, const struct settings *settings,
                  double (*wtime)(void), uint64_t sample_ns, struct reason *why_not);

/* Announces the monitor, opens its files and starts polling. `log` must outlast the monitor. */
void monitor_start(struct monitor *monitor, const char *log, uint64_t run_start);

enum record_result monitor_record(struct monitor *monitor, int step, int substep);

/* While sampling, a thread adds a record at each interval, and the journal is not to be read. */
void monitor_start_sampling(struct monitor *monitor);
/* Stopping returns the last step. */
int monitor_stop_sampling(struct monitor *monitor);

/* Labels the samples from now on, and takes one if the step is new. Any thread may call it. */
void monitor_set_step(struct monitor *monitor, int step);

void monitor_close(struct monitor *monitor);

#endif
