/* A run is the time from init to fini. It owns the table, and sees it through fork and exit. */
#ifndef ROOFLINE_RUN_H
#define ROOFLINE_RUN_H

#include "output/region_tree.h"
#include "setup.h"

#include <roofline/sampling.h>

/* Each run has a new number, by which threads notice that their counters are out of date. */
typedef unsigned run_number;
enum { NO_RUN = 0 };

void run_begin(const char *output, bool append, enum roofline_location level,
               const struct setup *setup);
void run_end(void);

run_number run_current(void);
const struct counter_backend *run_counters(void);
bool run_uses_barriers(void);
bool run_may_load_openmp(void);
bool run_is_exact(void);
bool run_samples_time(void);

/* Says that `call` came outside a run, unless a failed init has explained that already. */
void run_report_absent(const char *call);

/* Writes the rows of one stop. */
void run_write(run_number number, const struct region_stop *stop, const char *info);

/* Passes on the inner regions of one that got no rows. */
void run_adopt(struct region_set *inner, struct region_set *outer);

#endif
