/*
 * Takes an indirect branch to the copy of its target without leaving the cache or changing the
 * flags. In a lookup the target is in R11. RCX and then R11 have been pushed below the red zone
 * that the target is to have, and will be restored.
 *
 * A landing is code that knows one target, and passes others on. Hash tables lead to chains of
 * landings, and chains end in the dispatcher.
 */
#ifndef ROOFLINE_X86_64_LOOKUP_H
#define ROOFLINE_X86_64_LOOKUP_H

#include "trace_builder.h"

enum { LOOKUP_STACKED_BYTES = RED_ZONE_BYTES + 16, LANDING_ALIGNMENT = 16 };

/*
 * Readies the stack for the lookup of an instruction that would itself move it by `stack_change`.
 * Returns how far it is then below the program's.
 */
int emit_lookup_frame(struct trace_builder *builder, int stack_change);

/* What a lookup may change as it counts: RCX, or NONE if `to` has no use for the flags. */
ZydisRegister dead_at(const struct trace_entry *to);

/* Adds 1 to a counter, which may be NO_COUNTER, and ends the lookup in the copy `to`. */
void emit_hit(struct emitter *code, counter_id counter, const struct trace_entry *to);
enum { COUNTED_HIT_BYTES = 49, UNCOUNTED_HIT_BYTES = 16 };

/* Ends the lookup in the dispatcher. */
void emit_miss(struct emitter *code, enum exit_kind kind, enum mode mode, uintptr_t detail);

/* These need the cache locked. */
void table_fill(_Atomic uintptr_t *entries, size_t count, uintptr_t miss);
/* Puts a landing at the head of an entry's chain, unless the cache is full. */
void table_add_landing(_Atomic uintptr_t *entry, counter_id counter, const struct trace_entry *to);

/* Writes over room that was left in a trace, and that no thread can reach yet. */
struct emitter room_at(uintptr_t address, size_t size);

#endif
