/* Emits code that spills the program's registers and flags to the context, and restores them. */
#ifndef ROOFLINE_X86_64_SPILL_H
#define ROOFLINE_X86_64_SPILL_H

#include "emit.h"

void emit_spill(struct emitter *code, ZydisRegister name);
void emit_restore(struct emitter *code, ZydisRegister name);

/* RCX and R11, with which addresses are compared. */
void emit_spill_pair(struct emitter *code);
void emit_restore_pair(struct emitter *code);

/* The flags are kept in RAX, which is spilled as well. */
void emit_spill_flags(struct emitter *code);
void emit_restore_flags(struct emitter *code);

#endif
