/* The escaping of common/text.h, for streams. Names from a target may hold any bytes. */
#ifndef MPIDBG_TOOL_ESCAPE_H
#define MPIDBG_TOOL_ESCAPE_H

#include <stdio.h>

void print_for_terminal(FILE *out, const char *text);

/* Prints the string with its quotes, or null for NULL. */
void print_json_string(FILE *out, const char *text);

#endif
