/* The log's record, which the journals hold too. */
#ifndef PMMPI_RECORD_H
#define PMMPI_RECORD_H

#include "sources/reading.h"

struct record {
    double rank;
    double time;
    double step;
    double substep;
    struct reading reading;
};

enum { RECORD_DOUBLES = 12, RECORD_SIZE = 96 };
_Static_assert(sizeof(struct record) == RECORD_SIZE, "the log's format is fixed");

#endif
