/* What a run gets from libroofline's public calls, besides their arguments. */
#ifndef ROOFLINE_SETUP_H
#define ROOFLINE_SETUP_H

#include "output/locations.h"
#include "text.h"

struct setup {
    /* These need hwloc or PAPI, which the preload library doesn't link. `papi` may be NULL. */
    bool (*open_locations)(struct locations *, enum roofline_location, struct reason *why_not);
    void (*describe_caches)(struct text *);
    const struct counter_backend *papi;

    /* ROOFLINE_COUNTERS defaults to `best`, for a caller that has no numbers of its own. */
    bool counts_by_default;
    /* The program is being translated anyway, and PAPI would count the translator's work too. */
    bool prefers_exact;
    /* A forced region gives a program that has no OpenMP runtime the system's. */
    bool may_load_openmp;
};

#endif
