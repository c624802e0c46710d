/* Takes a type from what `mpidbg type --json` or `mpidbg types --json` wrote. */
#ifndef MPIDBG_TOOL_SAVED_H
#define MPIDBG_TOOL_SAVED_H

#include "answers/match.h"

/* Sets a side as side_read() does. A predefined type need not be in the file. */
void side_read_saved(struct side *side, const char *path, const char *type, struct answer *answer);

#endif
