/* A communicator as a line of text, and as a JSON object. */
#ifndef MPIDBG_TOOL_PRINT_COMM_H
#define MPIDBG_TOOL_PRINT_COMM_H

#include "comm_copy.h"

#include <stdio.h>

/* `is_for_all` leaves out what holds for one member alone, as comm_copy_order() does. */
void print_comm(FILE *out, const struct comm_copy *comm, bool is_for_all);

void print_json_comm(FILE *out, const struct comm_copy *comm);

#endif
