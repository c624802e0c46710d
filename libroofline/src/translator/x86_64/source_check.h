/* The start of a copy whose original may be rewritten unseen, as generated code may. */
#ifndef ROOFLINE_X86_64_SOURCE_CHECK_H
#define ROOFLINE_X86_64_SOURCE_CHECK_H

#include "trace_builder.h"

/*
 * Goes on only while the program still has the superblock's bytes. Otherwise it tries the earlier
 * translation `alternative`, or goes to the dispatcher if that is NULL.
 */
void emit_source_check(struct trace_builder *builder, const struct translation *alternative);

#endif
