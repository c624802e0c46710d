/* Asks hwloc about the caches. It stands apart, since the preloaded profiler can't link hwloc. */
#ifndef ROOFLINE_TRAFFIC_TOPOLOGY_H
#define ROOFLINE_TRAFFIC_TOPOLOGY_H

#include "text.h"

/* How roofline-record hands the description to the profiler. */
#define MACHINE_CACHES_VARIABLE "ROOFLINE_MACHINE_CACHES"

/*
 * Adds a line and a NUL, such as "49152/12,1048576/16,33554432/16;0,0,1,1": the caches of a
 * processor that this process may use, then the number of each processor's L3.
 */
void traffic_describe_machine(struct text *text);

#endif
