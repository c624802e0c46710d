/*
 * The copy of each place, and keeping it true to the program's code.
 *
 * When that code may have changed, its traces are made suspect: their heads jump to the dispatcher.
 * One that is reached again is then compared with the program, and either restored or replaced.
 */
#ifndef ROOFLINE_TRANSLATOR_TRACES_H
#define ROOFLINE_TRANSLATOR_TRACES_H

#include "translator/detach.h"
#include "translator/translation.h"

/* All of these are for a cache that is open, and the first three for one that is locked. */
bool traces_open(void);

/* Makes or checks the trace as needed. NULL if there can be none. */
const struct trace_entry *traces_obtain(struct place place, enum detach_cause *why_not);

/* After the program's memory in `span` was unmapped, replaced or given other rights. */
void traces_suspect(struct span span);

/* NULL if there is no trace yet, or if it is suspect. */
const struct trace_entry *traces_find(struct place place);

/*
 * With the cache locked. These suspect the traces whose code may have gone, or been written to.
 * They return whether one could have run until now, although its code had changed.
 */
bool traces_suspect_unloaded(void);
bool traces_suspect_rewritten(void);

/* Memory that isn't a module's may have been unmapped unseen before this call. */
void traces_next_generation(void);

#endif
