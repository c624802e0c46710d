/* Copies of the instructions that go elsewhere. The stack keeps the program's own addresses. */
#ifndef ROOFLINE_X86_64_TRANSFER_H
#define ROOFLINE_X86_64_TRANSFER_H

#include "trace_builder.h"

/* Returns a branch with a 32-bit distance. The trace goes on where it isn't taken. */
struct forward_branch copy_branch(struct emitter *code, const struct instruction *branch);

void copy_jump_or_call(struct trace_builder *builder, const struct instruction *transfer);
void copy_syscall(struct trace_builder *builder, const struct instruction *call);

/* The program calls a runtime. This notes the stack, by which its return will be known. */
void emit_runtime_entry(struct trace_builder *builder, ZydisRegister stack);

#endif
