/*
 * The copy of a return. It compares the return address in line with the first that it had, which
 * takes only one register. Other addresses go through one hash table for each mode.
 */
#ifndef ROOFLINE_X86_64_RETURNS_H
#define ROOFLINE_X86_64_RETURNS_H

#include "trace_builder.h"

/* With the cache locked. False without memory. */
bool returns_open(void);

void copy_return(struct trace_builder *builder, const struct instruction *transfer);

#endif
