/* A profile's exact counts. counts.c takes them from the translator; no_counts.c has none. */
#ifndef ROOFLINE_COUNTS_H
#define ROOFLINE_COUNTS_H

#include "json_stream.h"
#include "sampler/modules.h"

/* Counts the calling thread from here on, and the threads that it starts. Reports a failure. */
void counts_start(void);

/* For a thread of our own. */
void counts_exempt_this_thread(void);

/* The caller goes on natively. If it was being counted this is true, and it has to resume. */
bool counts_pause(void);
void counts_resume(void);

/*
 * Takes a snapshot, which lasts until counts_release(), and writes the members that describe it.
 * False if there are no counts.
 */
bool counts_gather(struct json_stream *out);

/* These add members to `columns`, and to a module. */
void counts_write_columns(struct json_stream *out);
void counts_write_tables(struct json_stream *out, const struct loaded_module *module);

void counts_release(void);

#endif
