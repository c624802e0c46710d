/* Lists of ranks, as text and as JSON. */
#ifndef MPIDBG_TOOL_RANK_LIST_H
#define MPIDBG_TOOL_RANK_LIST_H

#include <stdio.h>

/* Prints ranks in their order, as in "0-3,8-14:2,7,?": a colon gives a step, "?" another job. */
void print_ranks(FILE *out, const int ranks[], int count, int most_runs);

void print_json_ints(FILE *out, const int values[], int count);

#endif
