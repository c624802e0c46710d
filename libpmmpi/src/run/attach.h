/* What pmmpi-run does before it becomes the program: it finds its node's monitor, or starts one. */
#ifndef PMMPI_ATTACH_H
#define PMMPI_ATTACH_H

#include "protocol.h"
#include "run_options.h"

/*
 * Has the monitor watch this process, and gives the name of its socket. On failure it says why, and
 * gives a name that no monitor has.
 */
void attach_to_monitor(const struct run_options *options, char socket_name[SOCKET_NAME_SIZE]);

#endif
