/* A communicator as a line of text, and as a JSON object. */
#ifndef MPIDBG_TOOL_PRINT_COMM_H
#define MPIDBG_TOOL_PRINT_COMM_H

#include "comm_copy.h"

#include <stdio.h>

/* How many communicators a line stands for. It leaves out what they may differ in. */
enum comm_scope { ONE_MEMBER, ALL_MEMBERS, LIKE_COMMS };

void print_comm(FILE *out, const struct comm_copy *comm, enum comm_scope scope);

void print_json_comm(FILE *out, const struct comm_copy *comm);

#endif
