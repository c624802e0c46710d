/* The command line. */
#ifndef MPIDBG_TOOL_OPTIONS_H
#define MPIDBG_TOOL_OPTIONS_H

#include <stdbool.h>

enum { EXIT_BAD_INPUT = 1, EXIT_BAD_USAGE = 2 };

struct options {
    /* NULL for the command `types`. */
    const char *type;
    /* One of these two is set. */
    int pid;
    const char *core;
    bool json;
    bool no_stop;
};

/* Exits for --help, --version and bad usage. */
struct options parse_options(int argc, char **argv);

#endif
