/*
 * The ways into a trace. A counted trace starts at its head, by marking its card. A branch from a
 * trace that has marked the same card skips that, and goes to the trace's second entry.
 */
#ifndef ROOFLINE_X86_64_HEAD_H
#define ROOFLINE_X86_64_HEAD_H

#include "emit.h"
#include "translator/translation.h"

/* The second entry follows the mark. */
enum { MARK_BYTES = 9 };

/* Keeps what head_suspect() will overwrite. `code` holds the whole trace. */
void head_note(struct translation *translation, const struct emitter *code);

/* Where code that has marked `card`, which may be 0, is to enter `to`. */
uintptr_t entry_after_marking(size_t card, const struct trace_entry *to);

#endif
