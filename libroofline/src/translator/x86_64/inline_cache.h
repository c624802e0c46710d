/*
 * The lookup of an indirect jump or call. A call has a landing in line for its first target, and
 * gets a hash table of its own with its second. A switch starts with one.
 * The landings count the trace's last block.
 */
#ifndef ROOFLINE_X86_64_INLINE_CACHE_H
#define ROOFLINE_X86_64_INLINE_CACHE_H

#include "trace_builder.h"

void copy_indirect(struct trace_builder *builder, const struct instruction *transfer);

/*
 * True for the jump in an entry of the module's procedure linkage table. The ABI lets such an entry
 * change R11 and the flags, as lazy binding does, so its lookup spills nothing.
 */
bool is_plt_jump(const struct module *module, const struct instruction *instruction);

#endif
