/*
 * Takes an indirect branch to the copy of its target without leaving the cache or changing the
 * flags. In a lookup, RCX has been pushed below the red zone that the target is to have. The target
 * is in the branch's own register, or else in R11, which has then been pushed too.
 *
 * A landing is code that knows one target, and passes others on. Hash tables lead to chains of
 * landings, and chains end in the dispatcher.
 */
#ifndef ROOFLINE_X86_64_LOOKUP_H
#define ROOFLINE_X86_64_LOOKUP_H

#include "trace_builder.h"

enum { LANDING_ALIGNMENT = 16 };

/*
 * Readies the stack for the lookup of an instruction that would itself move it by `stack_change`.
 * Returns how far it is then below the program's.
 */
int emit_lookup_frame(struct trace_builder *builder, int stack_change, ZydisRegister target);

/* What a lookup may change as it counts: RCX, or NONE if `to` has no use for the flags. */
ZydisRegister dead_at(const struct trace_entry *to);

/* A lookup that has found its target. */
struct hit {
    /* NULL where the lookups of many traces share the code, and then there is no counter. */
    const struct translation *from;
    /* What counts the hit, or NO_COUNTER. */
    counter_id counter;
    const struct trace_entry *to;
    /* The register that holds its address. */
    ZydisRegister target;
};

/* The last step of a hit whose counter's card is marked. */
void emit_jump_to_copy(struct emitter *code, struct hit hit);

/* Counts a hit and goes on in its copy. Any other target is passed on to `others`. */
void emit_landing(struct emitter *code, struct hit hit, uintptr_t others);
enum {
    UNCOUNTED_LANDING_BYTES = MAX_BRANCH_IF_EQUAL_BYTES + NEAR_JUMP_BYTES + 16,
    COUNTED_LANDING_BYTES = UNCOUNTED_LANDING_BYTES + 31,
};

/* Ends the lookup in the dispatcher. */
void emit_miss(struct emitter *code, ZydisRegister target, enum exit_kind kind, enum mode mode,
               uintptr_t detail);

/* These need the cache locked. */
void table_fill(_Atomic uintptr_t *entries, size_t count, uintptr_t miss);
/* Puts a landing at the head of an entry's chain, unless the cache is full. */
void table_add_landing(_Atomic uintptr_t *entry, struct hit hit);

/* Writes over room that was left in a trace, and that no thread can reach yet. */
struct emitter room_at(uintptr_t address, size_t size);

#endif
