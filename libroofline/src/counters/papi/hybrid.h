/* Intel's hybrid processors, whose efficiency cores don't count the performance cores' events. */
#ifndef ROOFLINE_PAPI_HYBRID_H
#define ROOFLINE_PAPI_HYBRID_H

#include <sched.h>
#include <stdbool.h>

/* Empty on any other processor. */
void find_efficiency_cores(cpu_set_t *cores);

bool thread_may_run_on(const cpu_set_t *cores);

#endif
