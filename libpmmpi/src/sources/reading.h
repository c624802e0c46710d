/* What one reading of a node holds. */
#ifndef PMMPI_READING_H
#define PMMPI_READING_H

#include <stdbool.h>

enum field {
    NODE_POWER,
    CPU_POWER,
    MEMORY_POWER,
    NODE_ENERGY,
    CPU_ENERGY,
    MEMORY_ENERGY,
    SOCKET0_TEMPERATURE,
    SOCKET1_TEMPERATURE,
    FIELD_COUNT
};

/* Watts, joules and degrees Celsius. NaN for what wasn't measured. */
struct reading {
    double fields[FIELD_COUNT];
};

enum { MAX_ACCELERATORS = 32 };

struct accelerator_reading {
    double watts;
    double joules;
};

/* A reading, with what a record has no room for. */
struct measurement {
    struct reading reading;
    struct accelerator_reading accelerators[MAX_ACCELERATORS];
    /* An energy that the measurement before left out has turned out to be a gap. */
    bool follows_gap;
};

#endif
