/* Tells nodes apart. Several simulated nodes may share one machine. */
#ifndef PMMPI_NODE_KEY_H
#define PMMPI_NODE_KEY_H

#include "settings.h"

/* The same for all processes with one kernel and one node name. */
uint64_t node_key_of_name(const struct settings *settings);

/* The same for those that also have one tree of counters. */
uint64_t node_key_of_tree(const struct settings *settings);

/* PMMPI_NODE_NAME is set. Processes of one machine that give the same name mean one node. */
bool node_is_named(void);

#endif
