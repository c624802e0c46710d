/* Lets a test answer the real PAPI's calls of perf_event_open, which all count their own thread. */
#ifndef TESTS_PERF_STAND_IN_H
#define TESTS_PERF_STAND_IN_H

#include <linux/perf_event.h>

/* The test defines this. */
int stand_in_for_perf_event_open(struct perf_event_attr *event, int group);

int real_perf_event_open(struct perf_event_attr *event, int group);

#endif
