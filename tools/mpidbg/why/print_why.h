/* A diagnosis for people, for programs, and for Graphviz. */
#ifndef MPIDBG_TOOL_PRINT_WHY_H
#define MPIDBG_TOOL_PRINT_WHY_H

#include "diagnosis.h"

/* The text fits a screen, however large the job. */
void print_why(FILE *out, const struct diagnosis *diagnosis);
void print_why_json(FILE *out, const struct diagnosis *diagnosis);
void print_why_dot(FILE *out, const struct diagnosis *diagnosis);

/* Prints the verdict as a line without its end. */
void print_summary(FILE *out, const struct diagnosis *diagnosis);

/* Why a probable deadlock, or a wait, isn't proved. The list ends with NULL. */
enum { MAX_REASONS = DOUBT_COUNT + 2 };
void list_reasons(const struct diagnosis *diagnosis, const char *reasons[MAX_REASONS]);

#endif
