/* For --since: leaves out the types or communicators that an earlier listing had. */
#ifndef MPIDBG_TOOL_SINCE_H
#define MPIDBG_TOOL_SINCE_H

#include "answers/answer.h"

/* `path` has what `types --json` or `comms --json` wrote. `rank` is the answer's, or -1. */
void drop_listed(struct answer *answer, const char *path, int rank);

#endif
