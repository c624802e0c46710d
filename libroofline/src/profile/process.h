/* What a profile says about its process and the machine. */
#ifndef ROOFLINE_PROCESS_H
#define ROOFLINE_PROCESS_H

#include "text.h"

#include <sys/types.h>

/* Adds the JSON members that don't change: host, ids, rank, processor, program and arguments. */
void process_describe(struct text *json);

/* Adds a thread's binding to the process's. Safe in a signal handler, as is the next. */
void process_note_binding(pid_t thread);

/* Adds a JSON string such as "0-3,8". */
void process_write_binding(struct text *json);

#endif
