/* pmmpi-run's command line. */
#ifndef PMMPI_RUN_OPTIONS_H
#define PMMPI_RUN_OPTIONS_H

#include "run/run_options.h"

enum { EXIT_BAD_USAGE = 2 };

struct options {
    bool list_sources;
    bool reads_ipm;
    struct run_options run;
};

/* Exits after --help and --version, and for bad usage. */
struct options parse_options(int argc, char **argv);

#endif
