/*
 * LOG.launch: what the monitors of one launch know of each other. It stays after the run only while
 * ranks of the launch are still to come. Nothing else reads it, so its layout is the machine's own.
 */
#ifndef PMMPI_LAUNCH_FILE_H
#define PMMPI_LAUNCH_FILE_H

#include "log/metadata.h"
#include "rank_set.h"

struct launch_node {
    /* Tells the node from the others. */
    uint64_t key;
    /* The number of its monitor's owner file. */
    int owner;
    /* Its program logs itself. */
    bool has_withdrawn;
    /* The rest is valid once the node has ended. `joules` is NaN if none were measured. */
    double joules;
    bool lost_energy;
    bool is_whole_node;
    double seconds;
    struct measurement last;
};

struct launch_header {
    char magic[8];
    uint32_t format;
    /* Of this header and a node, which another release may have changed. */
    uint32_t layout_size;
    /* Of the whole file, with 0 here. */
    uint64_t checksum;
    uint64_t launch;
    /* Tells this run from others of its launch. */
    uint64_t run;
    uint64_t first_record;
    /* The log's length, while no node is running. */
    uint64_t last_record;
    bool log_was_new;
    int last_owner;
    struct metadata_place place;
    char program[256];
    uint32_t node_count;
    uint32_t ranks_size;
    uint32_t job_size;
};

/* Starts as {0}. Both arrays have header.node_count items, by ascending rank. */
struct launch_file {
    struct launch_header header;
    struct node_description *descriptions;
    struct launch_node *nodes;
    /* The ranks that have come so far. */
    struct rank_set ranks;
    /* From metadata_describe_job. */
    struct text job;
};

/* False if there is none that can be used. There is then nothing to free. */
bool launch_file_read(struct launch_file *file, const char *log);

bool launch_file_write(struct launch_file *file, const char *log, struct reason *why_not);

/* The index of the node with that key, or -1. */
int launch_file_find(const struct launch_file *file, uint64_t key);

/* Adds the node, or replaces the one with its key. False without memory. */
bool launch_file_put(struct launch_file *file, const struct node_description *description,
                     const struct launch_node *node);

void launch_file_free(struct launch_file *file);

#endif
