#include "blocks.h"

#include "cost.h"
#include "counting.h"
#include "head.h"
#include "inline_cache.h"
#include "returns.h"
#include "spill.h"
#include "transfer.h"
#include "translator/clients.h"

enum { LOOP_ALIGNMENT = 32 };

/* Instructions that stay in line */

static void copy_with_far_operand(struct trace_builder *builder,
                                  const struct instruction *instruction)
{
    struct emitter *code = &builder->code;
    uintptr_t address = instruction_relative_address(instruction);
    if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_LEA &&
        instruction->decoded.operand_width == 64) {
        emit_constant(code, instruction->operands[0].reg.value, address);
        return;
    }
    if (address <= INT32_MAX) {
        builder_note_fault_point(builder, 0, 0);
        emit_copy_with_base(code, instruction, REG(NONE));
        return;
    }
    ZydisRegister base =
        instruction_spare_register(instruction, builder->spare, register_bit(builder->held));
    bool uses_stack = instruction_registers(instruction) & register_bit(REG(RSP));
    /* A fault needs the spill to the context in any case. */
    emit_spill(code, base);
    if (!uses_stack)
        emit_spill_to_stack(code, base);
    emit_constant(code, base, address);
    builder_note_fault_point(builder, register_bit(base), uses_stack ? 0 : STACKED_BYTES);
    emit_copy_with_base(code, instruction, base);
    if (uses_stack)
        emit_restore(code, base);
    else
        emit_restore_from_stack(code, base);
}

static bool fuses_with_next(const struct trace_builder *builder,
                            const struct instruction *instruction)
{
    return builder->next + 1 < builder->superblock->count && instruction[1].flow == FLOW_BRANCH &&
           instruction_dead_flags(instruction) != FLAGS_LIVE;
}

static void copy_plain(struct trace_builder *builder, const struct instruction *instruction)
{
    if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_NOP)
        return;
    counter_id elements;
    emit_poll(builder);
    emit_elements_before(builder, &elements);
    if (fuses_with_next(builder, instruction))
        emit_branch_site(&builder->code, instruction->decoded.length + NEAR_BRANCH_BYTES);
    if (emit_can_copy(&builder->code, instruction)) {
        builder_note_fault_point(builder, 0, 0);
        /* The second entry can be patched only if it has two bytes. This prefix means nothing. */
        if (builder->code.length == MARK_BYTES && instruction->decoded.length < SHORT_JUMP_BYTES)
            EMIT_BYTES(&builder->code, 0x3e);
        emit_copy(&builder->code, instruction);
    } else {
        copy_with_far_operand(builder, instruction);
    }
    emit_elements_after(builder, elements);
}

/* Where the basic block that starts at `first` ends. */
static size_t block_end(const struct superblock *superblock, size_t first)
{
    size_t last = first;
    while (last + 1 < superblock->count && superblock->instructions[last].flow != FLOW_BRANCH)
        last++;
    return last + 1;
}

static struct place place_at(const struct trace_builder *builder, uintptr_t address)
{
    return (struct place){address, builder->trace->place.mode};
}

/* A branch whose way out has counting of its own. */
struct side_exit {
    struct forward_branch branch;
    size_t instruction, block_start;
    counter_id block_counter;
};

struct side_exits {
    struct side_exit at[MAX_SUPERBLOCK_BRANCHES];
    size_t count;
};

static void copy_as_side_exit(struct trace_builder *builder, struct side_exits *sides)
{
    sides->at[sides->count++] = (struct side_exit){
        copy_branch(&builder->code, &builder->superblock->instructions[builder->next]),
        builder->next, builder->block_start, builder->block_counter};
}

/* Loops that hold their counter */

static void emit_side_exit(struct trace_builder *builder, struct side_exit side)
{
    builder->next = side.instruction;
    builder->marked_card = 0;
    emit_arrival(&builder->code, side.branch);
    emit_release_counter(builder);
    emit_block_count(builder, side.instruction + 1, builder->held);
    emit_restore(&builder->code, builder->held);
    builder_go_to(builder, place_at(builder, trace_target_of(builder->trace, side.instruction)));
}

static void emit_loop_end(struct trace_builder *builder, uintptr_t top)
{
    struct emitter *code = &builder->code;
    const struct instruction *last = &builder->superblock->instructions[builder->next];
    if (last->flow == FLOW_JUMP) {
        emit_branch_site(code, NEAR_JUMP_BYTES);
        builder_note_fault_point(builder, 0, 0);
        emit_jump(code, ZYDIS_MNEMONIC_JMP, top);
        return;
    }
    emit_aim(code, copy_branch(code, last), top);
    emit_release_counter(builder);
    emit_fall_through_count(builder, builder->held);
    emit_restore(code, builder->held);
    builder_go_to(builder, place_at(builder, instruction_end(last)));
}

static void copy_loop(struct trace_builder *builder)
{
    const struct superblock *loop = builder->superblock;
    struct side_exits sides = {.count = 0};
    size_t last_block = 0;
    while (block_end(loop, last_block) < loop->count)
        last_block = block_end(loop, last_block);

    emit_alignment(&builder->code, LOOP_ALIGNMENT);
    uintptr_t top = emit_here(&builder->code);
    for (builder->next = 0;; builder->next++) {
        const struct instruction *next = &loop->instructions[builder->next];
        if (builder->next == last_block)
            emit_count_round(builder);
        if (builder->next == loop->count - 1)
            break;
        if (next->flow == FLOW_BRANCH)
            copy_as_side_exit(builder, &sides);
        else
            copy_plain(builder, next);
    }
    emit_loop_end(builder, top);
    for (size_t i = 0; i < sides.count; i++)
        emit_side_exit(builder, sides.at[i]);
}

/* Other superblocks */

static void copy_instruction(struct trace_builder *builder, const struct instruction *instruction)
{
    switch (instruction->flow) {
    case FLOW_BRANCH:
        builder_link(builder, copy_branch(&builder->code, instruction),
                     place_at(builder, instruction_target(instruction)));
        break;
    case FLOW_JUMP:
    case FLOW_CALL:
        copy_jump_or_call(builder, instruction);
        break;
    case FLOW_RETURN:
        copy_return(builder, instruction);
        break;
    case FLOW_SYSCALL:
        copy_syscall(builder, instruction);
        break;
    default:
        copy_plain(builder, instruction);
    }
}

static bool has_edges(const struct instruction *last)
{
    return (last->flow == FLOW_JUMP || last->flow == FLOW_CALL) && !instruction_is_direct(last);
}

/* It is hardly ever taken, and the branch after it would leave no room for counting. */
static bool tests_for_nan(const struct instruction *branch)
{
    return branch->decoded.mnemonic == ZYDIS_MNEMONIC_JP;
}

/* Compilers lay the usual path out straight, and the rare ones after it. */
static bool leads_past_end(const struct superblock *superblock, const struct instruction *branch)
{
    return instruction_target(branch) > superblock->instructions[superblock->count - 1].address;
}

/*
 * One counter serves a block that goes on past such branches, and their exits have their own. Only
 * a test for NaN is passed from the instruction `last` on.
 */
static size_t counted_block_end(const struct trace_builder *builder, size_t last)
{
    const struct superblock *superblock = builder->superblock;
    size_t end = block_end(superblock, builder->next);
    for (; builder->is_counted && end < superblock->count; end = block_end(superblock, end)) {
        const struct instruction *branch = &superblock->instructions[end - 1];
        if (!tests_for_nan(branch) && (end > last || !leads_past_end(superblock, branch)))
            break;
    }
    return end;
}

static void emit_early_exit(struct trace_builder *builder, struct side_exit side)
{
    builder->next = side.instruction + 1;
    builder->block_start = side.block_start;
    builder->block_counter = side.block_counter;
    builder->marked_card = builder->translation->machine.card;
    emit_arrival(&builder->code, side.branch);
    emit_early_exit_count(builder);
    builder_go_to(builder, place_at(builder, trace_target_of(builder->trace, side.instruction)));
}

static void copy_block(struct trace_builder *builder, struct side_exits *early)
{
    size_t end = counted_block_end(builder, builder->superblock->count);
    const struct instruction *instructions = builder->superblock->instructions;
    builder->block_start = builder->next;
    builder->block_counter = NO_COUNTER;
    size_t spot = builder->is_counted && !has_edges(&instructions[end - 1])
                      ? counting_spot(builder, end)
                      : end;
    /* An exit that took the count back could keep it where the poll is due. */
    if (spot < end && needs_poll(builder))
        end = counted_block_end(builder, spot);
    for (; builder->next < end; builder->next++) {
        if (builder->is_instrumented)
            clients_instrument_instruction(builder, &instructions[builder->next]);
        if (builder->next == spot)
            emit_block_count(builder, end, REG(NONE));
        if (instructions[builder->next].flow == FLOW_BRANCH && builder->next + 1 < end)
            copy_as_side_exit(builder, early);
        else
            copy_instruction(builder, &instructions[builder->next]);
    }
}

static void copy_straight(struct trace_builder *builder)
{
    const struct superblock *superblock = builder->superblock;
    const struct instruction *last = &superblock->instructions[superblock->count - 1];
    struct side_exits early = {.count = 0};
    while (builder->next < superblock->count)
        copy_block(builder, &early);
    if (last->flow == FLOW_BRANCH && builder->is_counted)
        emit_fall_through_count(builder, REG(NONE));
    if (last->flow == FLOW_BRANCH || last->flow == FLOW_ONWARD || last->flow == FLOW_FAULT)
        builder_go_to(builder, place_at(builder, instruction_end(last)));
    for (size_t i = 0; i < early.count; i++)
        emit_early_exit(builder, early.at[i]);
}

/* True if the copy of the first instruction starts with one that a jump can replace. */
static bool can_be_head(const struct trace_builder *builder)
{
    const struct instruction *first = builder->superblock->instructions;
    return is_plt_jump(builder->trace->module, first) ||
           (first->flow == FLOW_ONWARD && first->decoded.length >= NEAR_JUMP_BYTES &&
            first->decoded.mnemonic != ZYDIS_MNEMONIC_NOP && !instruction_relative_operand(first));
}

void copy_superblock(struct trace_builder *builder)
{
    if (builder->is_counted)
        emit_trace_mark(builder);
    else if (!builder->translation->checks_itself && !can_be_head(builder))
        emit_nops(&builder->code, NEAR_JUMP_BYTES);
    builder->is_instrumented = builder->is_counted &&
                               builder->trace->place.mode == MODE_INSTRUMENTED &&
                               clients_instrument_trace(builder);
    if (builder->is_counted && builder->superblock->is_loop && !builder->is_instrumented &&
        emit_hold_counter(builder))
        copy_loop(builder);
    else
        copy_straight(builder);
    emit_exit_of_poll(builder);
}
