/* What the program says on stderr: messages, and on a terminal a line that shows progress. */
#ifndef MPIDBG_TOOL_TERMINAL_H
#define MPIDBG_TOOL_TERMINAL_H

#include "diagnostic.h"

#include <stddef.h>

/* Prints "mpidbg: " and the message, safe for a terminal. */
void complain(const char *format, ...) PRINTF_LIKE(1, 2);

/* Has progress shown if stderr is a terminal, once the program has run for a while. */
void progress_start(void);

/* `activity` is a constant, such as "reading ranks". `total` is 0 if there is nothing to count. */
void progress_step(const char *activity, size_t done, size_t total);

/* Erases the line until the next step. Call it before printing anything. */
void progress_clear(void);

#endif
