/* What pmmpi-run was asked to do. */
#ifndef PMMPI_RUN_RUN_OPTIONS_H
#define PMMPI_RUN_RUN_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

struct run_options {
    /* An absolute path, where the present folder has one. */
    const char *log;
    uint64_t interval_us;
    /* May be NULL. */
    const char *label;
    bool is_quiet;
    /* The program and its arguments, ending with NULL. */
    char **command;
};

#endif
