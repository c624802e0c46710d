#include "transfer.h"

#include "inline_cache.h"
#include "translator/context.h"

struct forward_branch copy_branch(struct emitter *code, const struct instruction *branch)
{
    if (instruction_has_long_form(branch))
        return emit_copy_of_branch(code, branch);
    struct forward_branch taken = emit_copy_of_short_branch(code, branch);
    struct forward_branch not_taken = emit_short_forward(code, ZYDIS_MNEMONIC_JMP);
    emit_arrival(code, taken);
    struct forward_branch onward = emit_link(code, (struct place){0}).branch;
    emit_arrival(code, not_taken);
    return onward;
}

/* Jumps and calls */

void emit_runtime_entry(struct trace_builder *builder, ZydisRegister stack)
{
    emit_store(&builder->code, offsetof(struct context, runtime.stack), stack);
    emit_store_byte(&builder->code, offsetof(struct context, runtime.role),
                    builder->translation->role);
}

static void copy_direct_call(struct trace_builder *builder, const struct instruction *call,
                             struct place callee)
{
    struct emitter *code = &builder->code;
    uintptr_t return_address = instruction_end(call);
    builder_note_fault_point(builder, 0, 0);
    if (return_address <= INT32_MAX) {
        emit_push_constant(code, (int32_t)return_address);
        builder_go_to(builder, callee);
        return;
    }
    struct forward_branch pushed = emit_push_of_later_data(code);
    builder_go_to(builder, callee);
    emit_alignment(code, sizeof return_address);
    emit_arrival(code, pushed);
    emit_data(code, &return_address, sizeof return_address);
}

void copy_jump_or_call(struct trace_builder *builder, const struct instruction *transfer)
{
    struct place target = {instruction_target(transfer), builder->trace->place.mode};
    if (!instruction_is_direct(transfer))
        copy_indirect(builder, transfer);
    else if (transfer->flow == FLOW_CALL)
        copy_direct_call(builder, transfer, target);
    else
        builder_go_to(builder, target);
}

/* System calls */

void copy_syscall(struct trace_builder *builder, const struct instruction *call)
{
    struct place next = {instruction_end(call), builder->trace->place.mode};
    emit_exit(&builder->code, EXIT_SYSCALL, next, 0);
    EMIT_BARE(&builder->code, SYSCALL);
    emit_exit(&builder->code, EXIT_CLONED, next, 0);
}
