/* The line that pmmpi-run prints at the end. */
#ifndef PMMPI_CLOSING_LINE_H
#define PMMPI_CLOSING_LINE_H

#include "launch/launch_file.h"

/* It covers the nodes that have ended. */
void print_closing_line(const struct launch_file *launch, const char *log);

#endif
