#include "counting.h"

#include "cost.h"
#include "inline_cache.h"
#include "spill.h"
#include "translator/clients.h"
#include "translator/context.h"

enum { TEST_REGISTER_BYTES = 7, TEST_MEMORY_BYTES = 12, DEC_REGISTER_BYTES = 4 };

static const struct instruction *next_instruction(const struct trace_builder *builder)
{
    return &builder->superblock->instructions[builder->next];
}

void emit_mark(struct emitter *code, counter_id counter, const struct translation *from)
{
    if (card_offset(counter) != from->machine.card)
        emit_store_byte(code, card_offset(counter), CARD_MARKED);
}

static counter_id add_counter(struct trace_builder *builder, enum counter_kind kind, size_t first,
                              size_t end)
{
    counter_id counter = counter_add((struct counter){
        .trace = builder->trace, .first = (uint16_t)first, .end = (uint16_t)end, .kind = kind});
    builder->code.failed |= counter == NO_COUNTER;
    if (card_offset(counter) != builder->marked_card)
        emit_mark(&builder->code, counter, builder->translation);
    builder->marked_card = card_offset(counter);
    return counter;
}

void emit_trace_mark(struct trace_builder *builder)
{
    builder->marked_card = card_offset((counter_id)translator_counter_count());
    emit_store_byte(&builder->code, builder->marked_card, CARD_MARKED);
    if (!builder->translation->checks_itself)
        builder->translation->machine.card = (uint16_t)builder->marked_card;
}

/* Blocks */

/* It changes `dead`, or for NONE the flags. */
static void emit_change(struct emitter *code, counter_id counter, int8_t amount, ZydisRegister dead)
{
    if (!dead) {
        emit_add_in_memory(code, counter_offset(counter), amount);
        return;
    }
    emit_load(code, dead, counter_offset(counter));
    emit_add(code, dead, amount);
    emit_store(code, counter_offset(counter), dead);
}

void emit_count_marked(struct emitter *code, counter_id counter, ZydisRegister dead)
{
    emit_change(code, counter, 1, dead);
}

counter_id add_block_counter(struct trace_builder *builder, size_t end)
{
    return add_counter(builder, COUNTER_RUNS, builder->block_start, end);
}

static void emit_count(struct trace_builder *builder, counter_id counter, ZydisRegister dead)
{
    if (dead) {
        emit_change(&builder->code, counter, 1, dead);
        return;
    }
    emit_spill_to_stack(&builder->code, builder->spare);
    emit_change(&builder->code, counter, 1, builder->spare);
    emit_restore_from_stack(&builder->code, builder->spare);
}

static bool calls_plt(const struct trace_builder *builder, const struct instruction *call)
{
    const uint8_t indirect_opcode = 0xff;
    uintptr_t target = instruction_target(call);
    struct span readable = builder->superblock->stable_around;
    struct instruction first;
    return call->flow == FLOW_CALL && instruction_is_direct(call) && span_holds(readable, target) &&
           *(const uint8_t *)at_address(target) == indirect_opcode &&
           instruction_decode(&first, at_address(target), readable.end - target) &&
           is_plt_jump(builder->trace->module, &first);
}

static enum dead_flags flags_before(const struct trace_builder *builder,
                                    const struct instruction *next)
{
    return calls_plt(builder, next) ? FLAGS_DEAD : instruction_dead_flags(next);
}

static size_t basic_block_start(const struct trace_builder *builder, size_t end)
{
    size_t first = end - 1;
    while (first > builder->block_start &&
           builder->superblock->instructions[first - 1].flow != FLOW_BRANCH)
        first--;
    return first;
}

/* As late as can be, since early exits after it have to take the count back. */
size_t counting_spot(const struct trace_builder *builder, size_t end)
{
    const struct instruction *instructions = builder->superblock->instructions;
    for (size_t first, last = end; last > builder->block_start; last = first) {
        first = basic_block_start(builder, last);
        for (size_t i = first; i < last; i++)
            if (flags_before(builder, &instructions[i]) != FLAGS_LIVE)
                return i;
        /* A return spills a register in any case, and may find the flags dead at its target. */
        if (instructions[end - 1].flow == FLOW_RETURN)
            return end;
    }
    for (size_t i = builder->block_start; i < end; i++)
        if (instruction_dead_register(&instructions[i]))
            return i;
    return basic_block_start(builder, end);
}

void emit_block_count(struct trace_builder *builder, size_t end, ZydisRegister dead)
{
    const struct instruction *next = next_instruction(builder);
    builder->block_counter = add_block_counter(builder, end);
    enum dead_flags flags = dead ? FLAGS_LIVE : flags_before(builder, next);
    if (flags == FLAGS_DEAD)
        emit_add_in_memory(&builder->code, counter_offset(builder->block_counter), 1);
    else if (flags == FLAGS_DEAD_BUT_CARRY)
        emit_increment(&builder->code, counter_offset(builder->block_counter));
    else
        emit_count(builder, builder->block_counter, dead ? dead : instruction_dead_register(next));
}

void emit_early_exit_count(struct trace_builder *builder)
{
    struct emitter *code = &builder->code;
    counter_id part = add_block_counter(builder, builder->next);
    uintptr_t target = trace_target_of(builder->trace, builder->next - 1);
    ZydisRegister spilled =
        code_ignores_flags(target, builder->superblock->stable_around) ? REG(NONE) : builder->spare;
    if (spilled)
        emit_spill_to_stack(code, spilled);
    emit_change(code, part, 1, spilled);
    if (builder->block_counter != NO_COUNTER)
        emit_change(code, builder->block_counter, -1, spilled);
    if (spilled)
        emit_restore_from_stack(code, spilled);
}

void emit_fall_through_count(struct trace_builder *builder, ZydisRegister dead)
{
    size_t end = builder->superblock->count;
    emit_count(builder, add_counter(builder, COUNTER_FALL_THROUGH, end, end), dead);
}

/* Numbers of elements, which are worked out in R11 */

static ZydisMnemonic sign_bit_reader(const struct instruction *instruction, unsigned element_bytes)
{
    if (instruction->decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        return ZYDIS_MNEMONIC_PMOVMSKB;
    return element_bytes == 8   ? ZYDIS_MNEMONIC_VMOVMSKPD
           : element_bytes == 4 ? ZYDIS_MNEMONIC_VMOVMSKPS
                                : ZYDIS_MNEMONIC_VPMOVMSKB;
}

void emit_read_mask(struct emitter *code, ZydisRegister to, const struct instruction *instruction,
                    struct elements elements)
{
    struct operand mask = in_register(elements.selector);
    struct operand low_half = in_register(REG(EAX) + (to - REG(RAX)));
    if (elements.source == ELEMENTS_SIGN_BITS)
        EMIT_AS(code, sign_bit_reader(instruction, elements.bytes), low_half, mask);
    else if (elements.lanes == 64)
        EMIT(code, KMOVQ, in_register(to), mask);
    else if (elements.lanes == 32)
        EMIT(code, KMOVD, low_half, mask);
    else
        EMIT(code, KMOVW, low_half, mask);
}

static void emit_count_elements(struct emitter *code, counter_id counter, ZydisMnemonic operation,
                                const struct instruction *instruction)
{
    struct elements elements = instruction_elements(instruction);
    emit_spill_flags(code);
    emit_spill(code, REG(R11));
    if (elements.source == ELEMENTS_REPEATED) {
        ZydisRegister same_size = elements.selector == REG(RCX) ? REG(R11) : REG(R11D);
        EMIT(code, MOV, in_register(same_size), in_register(elements.selector));
    } else {
        emit_read_mask(code, REG(R11), instruction, elements);
        if (elements.lanes < 16)
            EMIT(code, AND, in_register(REG(R11D)), immediate((1U << elements.lanes) - 1));
        EMIT(code, POPCNT, in_register(REG(R11)), in_register(REG(R11)));
    }
    EMIT_AS(code, operation, at_gs(counter_offset(counter)), in_register(REG(R11)));
    emit_restore(code, REG(R11));
    emit_restore_flags(code);
}

static bool has_elements(const struct trace_instruction *instruction)
{
    const struct amounts *each = &instruction->cost.per_element;
    return each->flops || each->bytes_loaded || each->bytes_stored;
}

/* Before the instruction, since a gather clears its mask. */
void emit_elements_before(struct trace_builder *builder, counter_id *counter)
{
    *counter = NO_COUNTER;
    if (!builder->is_counted || !has_elements(&builder->trace->instructions[builder->next]))
        return;
    *counter = add_counter(builder, COUNTER_ELEMENTS, builder->next, builder->next + 1);
    emit_count_elements(&builder->code, *counter, ZYDIS_MNEMONIC_ADD, next_instruction(builder));
}

/* A search or a comparison of strings may stop with repeats left. */
void emit_elements_after(struct trace_builder *builder, counter_id counter)
{
    const struct instruction *instruction = next_instruction(builder);
    if (counter != NO_COUNTER &&
        (instruction->decoded.attributes & (ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)))
        emit_count_elements(&builder->code, counter, ZYDIS_MNEMONIC_SUB, instruction);
}

/* Loops */

static void emit_take_counter(struct trace_builder *builder)
{
    emit_spill(&builder->code, builder->held);
    emit_load(&builder->code, builder->held, counter_offset(builder->translation->held_counter));
}

bool emit_hold_counter(struct trace_builder *builder)
{
    /* Counting elements spills the first two, and a far operand needs the spare. */
    register_set used = builder->superblock->registers | register_bit(REG(RAX)) |
                        register_bit(REG(R11)) | register_bit(builder->spare);
    ZydisRegister held = spare_register(used);
    if (used & register_bit(held))
        return false;
    builder->held = held;
    builder->translation->machine.held_register = (uint8_t)(held - REG(RAX));
    builder->translation->held_counter =
        add_counter(builder, COUNTER_RUNS, 0, builder->superblock->count);
    emit_take_counter(builder);
    return true;
}

void emit_count_round(struct trace_builder *builder)
{
    builder->block_counter = builder->translation->held_counter;
    emit_add(&builder->code, builder->held, 1);
}

void emit_release_counter(struct trace_builder *builder)
{
    emit_store(&builder->code, counter_offset(builder->translation->held_counter), builder->held);
}

/* Polls */

/* Every loop passes through a trace that can go back, or go anywhere. */
static bool may_repeat(const struct superblock *superblock)
{
    for (size_t i = 0; i < superblock->count; i++) {
        const struct instruction *transfer = &superblock->instructions[i];
        if ((transfer->flow == FLOW_BRANCH || transfer->flow == FLOW_JUMP) &&
            (!instruction_is_direct(transfer) || instruction_target(transfer) <= transfer->address))
            return true;
    }
    return false;
}

bool needs_poll(const struct trace_builder *builder)
{
    /* A profile is written while loops run, so one that holds its counter has to store it. */
    bool is_wanted = builder->held ? clients_poll() || program_is_followed()
                                   : clients_poll() && builder->trace->place.mode == MODE_PROGRAM;
    return is_wanted && builder->poll.end == 0 && may_repeat(builder->superblock);
}

static void emit_test_of_count(struct trace_builder *builder)
{
    struct operand count = builder->held
                               ? in_register(builder->held)
                               : resized(at_gs(counter_offset(builder->block_counter)), 4);
    emit_branch_site(&builder->code,
                     (builder->held ? TEST_REGISTER_BYTES : TEST_MEMORY_BYTES) + NEAR_BRANCH_BYTES);
    EMIT(&builder->code, TEST, count, immediate(RUNS_PER_POLL - 1));
}

/* For a loop whose last chance leaves the carry alive. This can test only all of 16 bits. */
static void emit_test_keeping_carry(struct trace_builder *builder)
{
    struct operand low_bits = in_register(REG(AX) + (builder->held - REG(RAX)));
    EMIT(&builder->code, INC, low_bits);
    emit_branch_site(&builder->code, DEC_REGISTER_BYTES + NEAR_BRANCH_BYTES);
    EMIT(&builder->code, DEC, low_bits);
}

void emit_poll(struct trace_builder *builder)
{
    const struct instruction *next = next_instruction(builder);
    enum dead_flags flags = instruction_dead_flags(next);
    bool is_last_chance = builder->held && builder->next + 2 == builder->superblock->count;
    if (builder->block_counter == NO_COUNTER || flags == FLAGS_LIVE ||
        (flags == FLAGS_DEAD_BUT_CARRY && !is_last_chance) || !needs_poll(builder))
        return;
    (flags == FLAGS_DEAD ? emit_test_of_count : emit_test_keeping_carry)(builder);
    builder->poll = emit_forward(&builder->code, ZYDIS_MNEMONIC_JZ);
    builder->poll_place = (struct place){next->address, builder->trace->place.mode};
    builder_note_fault_point(builder, 0, 0);
}

static void emit_call_of_clients(struct trace_builder *builder, uintptr_t back)
{
    if (builder->held)
        emit_restore(&builder->code, builder->held);
    emit_exit(&builder->code, EXIT_POLL, builder->poll_place, back);
    if (builder->held)
        emit_take_counter(builder);
}

void emit_exit_of_poll(struct trace_builder *builder)
{
    struct emitter *code = &builder->code;
    if (builder->poll.end == 0)
        return;
    uintptr_t back = code->address + builder->poll.end;
    emit_arrival(code, builder->poll);
    if (builder->held)
        emit_release_counter(builder);
    if (clients_poll())
        emit_call_of_clients(builder, back);
    emit_jump(code, ZYDIS_MNEMONIC_JMP, back);
}
