/* The process that monitors one node under pmmpi-run, from its first rank to its last. */
#ifndef PMMPI_DAEMON_H
#define PMMPI_DAEMON_H

#include "node_run.h"

/* For detach(). `plan` is a struct monitor_plan. Ranks that wait are let go as the process ends. */
void run_monitor(int listener, void *plan);

#endif
