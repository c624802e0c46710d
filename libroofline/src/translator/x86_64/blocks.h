/* Copies a superblock's instructions, with their counting and what clients add. */
#ifndef ROOFLINE_X86_64_BLOCKS_H
#define ROOFLINE_X86_64_BLOCKS_H

#include "trace_builder.h"

/* Unless the translation checks itself, the first instruction that this emits is its head. */
void copy_superblock(struct trace_builder *builder);

#endif
