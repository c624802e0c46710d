/* The ranks of one node, and what they do for its monitor. Every call but one is collective. */
#ifndef PMMPI_NODE_GROUP_H
#define PMMPI_NODE_GROUP_H

#include "node/monitor.h"

#include <mpi.h>

struct node_group {
    MPI_Comm ranks;
    /* This is the node's lowest rank. */
    bool leads;
    /* This rank reads accelerators that the monitor can't see. */
    bool publishes;
    struct accelerator_publisher publisher;
    /* Guards the publisher, which a thread keeps up to date between records. */
    pthread_mutex_t lock;
    struct ticker ticker;
    int64_t start_cpu_us;
    struct cpu_times node_start;
};

void node_group_open(struct node_group *group, MPI_Comm everyone, const struct settings *settings);

/* `table_id` is the leader's, from monitor_shared_table. */
void node_group_share_accelerators(struct node_group *group, int table_id,
                                   const struct settings *settings);

/* Brings this rank's accelerators up to date. It is not collective. */
void node_group_publish(struct node_group *group);

/* Since the group was opened. The result is the leader's. */
struct cpu_times node_group_cpu_times(const struct node_group *group);

void node_group_close(struct node_group *group);

#endif
