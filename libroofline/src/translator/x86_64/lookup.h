/*
 * Takes an indirect branch to the copy of its target without leaving the cache or changing the
 * flags. The target is in R11. RCX and R11 have been spilled, and will be restored.
 *
 * A landing is code that knows one target, and passes others on. An indirect jump or call has one
 * in line. Once it has had a second target it gets a hash table of its own, whose entries lead to
 * chains of landings. Returns share one table for each mode. Chains end in the dispatcher.
 */
#ifndef ROOFLINE_X86_64_LOOKUP_H
#define ROOFLINE_X86_64_LOOKUP_H

#include "trace_builder.h"

/* With the cache locked. False without memory. */
bool lookup_open(void);

/* For the trace's last instruction. The landings count its last block. */
void emit_inline_cache(struct trace_builder *builder, enum mode mode, bool is_by_name);

void emit_return_lookup(struct emitter *code, enum mode mode);

/* The same for a return from a runtime, to the mode that the thread has chosen. */
void emit_return_lookup_to_program(struct emitter *code);

#endif
