#include "transfer.h"

#include "counting.h"
#include "lookup.h"
#include "spill.h"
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

void emit_runtime_entry(struct trace_builder *builder)
{
    emit_store(&builder->code, offsetof(struct context, runtime.stack), REG(RSP));
    emit_store_byte(&builder->code, offsetof(struct context, runtime.role),
                    builder->translation->role);
}

static void emit_load_target(struct trace_builder *builder, const struct instruction *transfer)
{
    emit_spill_pair(&builder->code);
    struct operand target = emit_reach_target(&builder->code, REG(RCX), transfer);
    builder_note_fault_point(builder, register_bit(REG(RCX)));
    EMIT(&builder->code, MOV, in_register(REG(R11)), target);
}

static void emit_go_to_loaded_target(struct trace_builder *builder,
                                     const struct instruction *transfer)
{
    bool is_by_name = instruction_relative_operand(transfer) != NULL;
    /* What the sampler reaches through its offset table is another library, working for it. */
    bool leaves_sampler = builder->translation->role == ROLE_SAMPLER && is_by_name;
    if (leaves_sampler)
        emit_runtime_entry(builder);
    emit_inline_cache(builder, leaves_sampler ? MODE_RUNTIME : builder->trace->place.mode,
                      is_by_name);
}

void copy_jump_or_call(struct trace_builder *builder, const struct instruction *transfer)
{
    struct emitter *code = &builder->code;
    bool is_direct = instruction_is_direct(transfer);
    if (!is_direct)
        emit_load_target(builder, transfer);

    struct forward_branch pushed = {0};
    if (transfer->flow == FLOW_CALL) {
        builder_note_fault_point(builder,
                                 is_direct ? 0 : register_bit(REG(RCX)) | register_bit(REG(R11)));
        pushed = emit_push_of_later_data(code);
    }
    if (is_direct)
        builder_go_to(builder,
                      (struct place){instruction_target(transfer), builder->trace->place.mode});
    else
        emit_go_to_loaded_target(builder, transfer);

    if (transfer->flow == FLOW_CALL) {
        uintptr_t return_address = instruction_end(transfer);
        emit_alignment(code, sizeof return_address);
        emit_arrival(code, pushed);
        emit_data(code, &return_address, sizeof return_address);
    }
}

/* Returns */

static void emit_pop_target(struct trace_builder *builder, const struct instruction *transfer)
{
    builder_note_fault_point(builder, register_bit(REG(RCX)));
    EMIT_BYTES(&builder->code, 0x41, 0x5b); /* pop r11 */
    int64_t arguments_bytes = (int64_t)transfer->decoded.raw.imm[0].value.u;
    if (arguments_bytes > 0)
        EMIT(&builder->code, LEA, in_register(REG(RSP)), in_memory(REG(RSP), arguments_bytes));
}

static void copy_return_in_runtime(struct trace_builder *builder,
                                   const struct instruction *transfer)
{
    struct emitter *code = &builder->code;
    /* RSP less the stack with which the runtime was entered, without the flags. */
    emit_load(code, REG(RCX), offsetof(struct context, runtime.stack));
    EMIT(code, NOT, in_register(REG(RCX)));
    EMIT(code, LEA, in_register(REG(RCX)), in_array(REG(RSP), REG(RCX), 1, 1));
    struct forward_branch leaves_runtime = emit_short_forward(code, ZYDIS_MNEMONIC_JRCXZ);
    emit_pop_target(builder, transfer);
    emit_return_lookup(code, MODE_RUNTIME);
    emit_arrival(code, leaves_runtime);
    emit_pop_target(builder, transfer);
    emit_return_lookup_to_program(code);
}

void copy_return(struct trace_builder *builder, const struct instruction *transfer)
{
    emit_spill_pair(&builder->code);
    if (builder->trace->place.mode == MODE_RUNTIME) {
        copy_return_in_runtime(builder, transfer);
        return;
    }
    emit_pop_target(builder, transfer);
    if (builder->is_counted && builder->block_counter == NO_COUNTER)
        emit_block_count(builder, builder->next + 1, REG(RCX));
    emit_return_lookup(&builder->code, builder->trace->place.mode);
}

/* System calls */

void copy_syscall(struct trace_builder *builder, const struct instruction *call)
{
    struct place next = {instruction_end(call), builder->trace->place.mode};
    emit_exit(&builder->code, EXIT_SYSCALL, next, 0);
    EMIT_BARE(&builder->code, SYSCALL);
    emit_exit(&builder->code, EXIT_CLONED, next, 0);
}
