/* roofline-record's command line. */
#ifndef ROOFLINE_RECORD_OPTIONS_H
#define ROOFLINE_RECORD_OPTIONS_H

#include <stdbool.h>

struct options {
    const char *folder;
    /* NULL if the flag wasn't given. */
    const char *traffic;
    bool times, skip_marked, only_check;
    char **command;
};

/* Exits after --help, --version or bad usage. */
struct options parse_options(int argc, char **argv);

#endif
