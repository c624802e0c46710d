/*
 * Emits code that spills the program's registers and flags, and restores them.
 *
 * A spill to the context is short, and a fault can undo it, but the value takes some 7 cycles to
 * come back. Copies that run often spill to the stack, below the red zone: recent processors hand
 * a push's value to its pop at once.
 */
#ifndef ROOFLINE_X86_64_SPILL_H
#define ROOFLINE_X86_64_SPILL_H

#include "emit.h"

void emit_spill(struct emitter *code, ZydisRegister name);
void emit_restore(struct emitter *code, ZydisRegister name);

/* The stack is lowered by STACKED_BYTES in between. */
enum { STACKED_BYTES = RED_ZONE_BYTES + 8 };
void emit_spill_to_stack(struct emitter *code, ZydisRegister name);
void emit_restore_from_stack(struct emitter *code, ZydisRegister name);

/* The flags are kept in RAX, which is spilled as well. */
void emit_spill_flags(struct emitter *code);
void emit_restore_flags(struct emitter *code);

#endif
