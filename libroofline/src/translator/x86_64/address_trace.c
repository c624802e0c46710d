/*
 * Records are written in groups, each of which spills two registers. A group takes in the following
 * instructions of the block for as long as their addresses are known.
 *
 * A value that goes through memory makes the next user of its place wait for some ten cycles. So
 * only a block's last group moves the cursor, and groups take turns with the registers.
 */
#include "translator/address_trace.h"

#include "counting.h"
#include "spill.h"
#include "trace_builder.h"

enum { RECORD_BYTES = sizeof(struct access_record) };

/* The byte of the cursor that is 0xff until the buffer is full, and then 0. */
enum { SIGN_BYTE = 2 };
_Static_assert(FULL_RECORD_COUNT + MAX_RECORDS_OF_A_TRACE <= (1 << 8 * SIGN_BYTE) / RECORD_BYTES,
               "that byte has no other values");
_Static_assert(MAX_RECORDS_OF_A_TRACE / MAX_SUPERBLOCK_INSTRUCTIONS >=
                   1 + sizeof(struct lane_details) / RECORD_BYTES,
               "a trace of gathers fits");

/* One trace is written at a time, as the cache is locked. */
static struct {
    size_t buffer_offset;
    operand_numberer *number;
    /* The first instruction that no group has covered. */
    size_t next_uncovered;
    /* Those that are written, and that the cursor has yet to pass. A fault loses them. */
    size_t record_count;
    register_set recently_spilled;
    /* The last instruction was a string, whose record waits for where its cursors end. */
    bool has_open_string;
} trace;

struct group {
    struct trace_builder *builder;
    ZydisRegister value, cursor;
};

static size_t recorded_accesses(const struct instruction *instruction,
                                struct memory_access accesses[MAX_MEMORY_ACCESSES])
{
    size_t all = instruction_accesses(instruction, accesses), count = 0;
    for (size_t i = 0; i < all; i++) {
        const struct memory_access *access = &accesses[i];
        bool has_elements = access->is_masked || access->is_repeated;
        if (has_elements || (!access->is_static && !access->is_on_stack))
            accesses[count++] = *access;
    }
    return count;
}

/* Groups */

static size_t cursor_offset(void)
{
    return trace.buffer_offset + offsetof(struct address_buffer, cursor);
}

/* A register that the trace doesn't use is best, as the program doesn't wait for its return. */
static ZydisRegister spill_one(struct trace_builder *builder, register_set needed)
{
    register_set used = builder->superblock->registers, recent = trace.recently_spilled;
    const register_set shunned[] = {used | recent, used, recent, 0};
    const register_set *next = shunned;
    while ((needed | *next) & register_bit(spare_register(needed | *next)))
        next++;
    ZydisRegister chosen = spare_register(needed | *next);
    trace.recently_spilled = (*next & recent ? recent : 0) | register_bit(chosen);
    emit_spill(&builder->code, chosen);
    return chosen;
}

static struct group begin_group(struct trace_builder *builder, register_set needed)
{
    ZydisRegister value = spill_one(builder, needed);
    ZydisRegister cursor = spill_one(builder, needed | register_bit(value));
    emit_load(&builder->code, cursor, cursor_offset());
    return (struct group){builder, value, cursor};
}

/* At `offset` from the start of the group's next record. */
static struct operand in_record(const struct group *group, size_t offset, uint16_t bytes)
{
    offset += trace.buffer_offset + (FULL_RECORD_COUNT + trace.record_count) * RECORD_BYTES;
    struct operand place = resized(in_memory(group->cursor, (int64_t)offset), bytes);
    place.segment = at_gs(0).segment;
    return place;
}

/* Whether a group is sure to follow in this block, from the instruction `first` on. */
static bool block_has_more(const struct superblock *superblock, size_t first)
{
    struct memory_access accesses[MAX_MEMORY_ACCESSES];
    for (size_t i = first; i < superblock->count; i++) {
        if (superblock->instructions[i - 1].flow != FLOW_ONWARD)
            return false;
        if (recorded_accesses(&superblock->instructions[i], accesses) > 0)
            return !accesses->is_repeated;
    }
    return false;
}

static void end_group(const struct group *group, bool moves_cursor)
{
    struct emitter *code = &group->builder->code;
    if (moves_cursor) {
        EMIT(code, LEA, in_register(group->cursor),
             in_memory(group->cursor, (int64_t)trace.record_count * RECORD_BYTES));
        emit_store(code, cursor_offset(), group->cursor);
        trace.record_count = 0;
    }
    emit_restore(code, group->cursor);
    emit_restore(code, group->value);
}

/* Records */

static void emit_operand_number(const struct group *group, const struct instruction *instruction,
                                struct traced_operand operand, size_t detail_bytes)
{
    struct emitter *code = &group->builder->code;
    operand.pc = instruction->address;
    operand.trace_pc = group->builder->trace->place.address;
    /* Its upper half is the count of details. */
    EMIT(code, MOV, in_record(group, offsetof(struct access_record, operand), sizeof(uint64_t)),
         immediate(trace.number(&operand)));
    if (detail_bytes > 0)
        EMIT(code, MOV,
             in_record(group, offsetof(struct access_record, detail_count), sizeof(uint32_t)),
             immediate(detail_bytes / RECORD_BYTES));
}

/* Without a vector of indexes, and without the base of FS, which would only shift the lines. */
static void emit_address(const struct group *group, const struct instruction *instruction,
                         const struct memory_access *access)
{
    struct emitter *code = &group->builder->code;
    const ZydisDecodedOperandMem *memory = &instruction->operands[access->operand].mem;
    ZydisRegister index = access->is_indexed_by_vector ? REG(NONE) : memory->index;
    ZydisRegister address = group->value;
    if (memory->base == REG(RIP))
        emit_constant(code, address, instruction_relative_address(instruction));
    else if (!memory->base && !index)
        emit_constant(code, address, (uint64_t)memory->disp.value);
    else if (!index && memory->disp.value == 0 && instruction->decoded.address_width == 64)
        address = memory->base;
    else
        EMIT(code, LEA, in_register(address),
             resized(in_array(memory->base, index, index ? memory->scale : 0, memory->disp.value),
                     instruction->decoded.address_width / 8));
    EMIT(code, MOV, in_record(group, offsetof(struct access_record, address), sizeof(uint64_t)),
         in_register(address));
}

static struct traced_operand describe(const struct memory_access *access, enum operand_shape shape)
{
    /* The drain's filter allows for a line. Only the saving of all registers takes more. */
    enum { MAX_BYTES = 64 };
    return (struct traced_operand){.bytes = access->bytes < MAX_BYTES ? access->bytes : MAX_BYTES,
                                   .shape = shape,
                                   .is_written = access->is_written,
                                   .is_non_temporal = access->is_non_temporal};
}

static void emit_whole_record(struct group *group, const struct instruction *instruction,
                              const struct memory_access *access)
{
    emit_address(group, instruction, access);
    emit_operand_number(group, instruction, describe(access, SHAPE_WHOLE), 0);
    trace.record_count++;
}

static void emit_indexes(const struct group *group, const struct instruction *instruction,
                         ZydisRegister indexes)
{
    struct operand place =
        in_record(group, RECORD_BYTES + offsetof(struct lane_details, indexes),
                  ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, indexes) / 8);
    if (instruction->decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
        EMIT(&group->builder->code, VMOVDQU32, place, in_register(REG(K0)), in_register(indexes));
    else
        EMIT(&group->builder->code, VMOVDQU, place, in_register(indexes));
}

static void emit_masked_record(struct group *group, const struct instruction *instruction,
                               const struct memory_access *access)
{
    struct emitter *code = &group->builder->code;
    struct elements elements = instruction_elements(instruction);
    const ZydisDecodedOperandMem *memory = &instruction->operands[access->operand].mem;
    ZydisInstructionCategory category = instruction->decoded.meta.category;
    bool is_packed = category == ZYDIS_CATEGORY_COMPRESS || category == ZYDIS_CATEGORY_EXPAND;
    struct traced_operand operand = describe(access, access->is_indexed_by_vector ? SHAPE_INDEXED
                                                     : is_packed                  ? SHAPE_PACKED
                                                                                  : SHAPE_MASKED);
    operand.bytes = (uint16_t)elements.bytes;
    operand.lanes = (uint8_t)elements.lanes;
    size_t detail_bytes = RECORD_BYTES;
    emit_address(group, instruction, access);
    emit_read_mask(code, group->value, instruction, elements);
    EMIT(code, MOV, in_record(group, RECORD_BYTES + offsetof(struct lane_details, mask), 8),
         in_register(group->value));
    if (access->is_indexed_by_vector) {
        operand.index_bytes = instruction->decoded.opcode & 1 ? 8 : 4;
        operand.scale = memory->scale;
        detail_bytes = sizeof(struct lane_details);
        emit_indexes(group, instruction, memory->index);
    }
    emit_operand_number(group, instruction, operand, detail_bytes);
    trace.record_count += 1 + detail_bytes / RECORD_BYTES;
}

/* Strings. One that faults leaves no record, and what is left of it is recorded when it resumes. */

static register_set string_cursors(void)
{
    return register_bit(REG(RSI)) | register_bit(REG(RDI));
}

static void emit_string_cursors(const struct group *group, size_t member)
{
    static const ZydisRegister cursors[] = {
        [STRING_SOURCE] = REG(RSI), [STRING_DESTINATION] = REG(RDI)};
    for (size_t i = 0; i < 2; i++)
        EMIT(&group->builder->code, MOV,
             in_record(group, RECORD_BYTES + member + i * sizeof(uint64_t), sizeof(uint64_t)),
             in_register(cursors[i]));
}

static void open_string(struct trace_builder *builder, const struct instruction *string,
                        const struct memory_access *accesses, size_t count)
{
    struct traced_operand operand = describe(accesses, SHAPE_STRING);
    operand.is_written |= accesses[count - 1].is_written;
    struct group group = begin_group(builder, string_cursors());
    emit_operand_number(&group, string, operand, sizeof(struct string_details));
    emit_string_cursors(&group, offsetof(struct string_details, before));
    end_group(&group, false);
    trace.has_open_string = true;
}

static void close_string(struct trace_builder *builder)
{
    struct group group = begin_group(builder, string_cursors());
    emit_string_cursors(&group, offsetof(struct string_details, after));
    trace.record_count += 1 + sizeof(struct string_details) / RECORD_BYTES;
    end_group(&group, true);
    trace.has_open_string = false;
}

/* Choosing a group */

static register_set address_registers(const struct instruction *instruction,
                                      const struct memory_access *accesses, size_t count)
{
    register_set needed = 0;
    for (size_t i = 0; i < count; i++) {
        const ZydisDecodedOperandMem *memory = &instruction->operands[accesses[i].operand].mem;
        needed |= register_bit(memory->base) | register_bit(memory->index);
    }
    return needed;
}

static register_set written_registers(const struct instruction *instruction)
{
    register_set written = 0;
    for (int i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            written |= register_bit(operand->reg.value);
    }
    return written;
}

static void extend_group(struct group *group)
{
    const struct superblock *superblock = group->builder->superblock;
    register_set changed = register_bit(group->value) | register_bit(group->cursor);
    for (; trace.next_uncovered < superblock->count; trace.next_uncovered++) {
        const struct instruction *next = &superblock->instructions[trace.next_uncovered];
        struct memory_access accesses[MAX_MEMORY_ACCESSES];
        size_t count = recorded_accesses(next, accesses);
        changed |= written_registers(next - 1);
        if (next[-1].flow != FLOW_ONWARD || changed & address_registers(next, accesses, count) ||
            (count > 0 && (accesses->is_masked || accesses->is_repeated)))
            return;
        for (size_t i = 0; i < count; i++)
            emit_whole_record(group, next, &accesses[i]);
    }
}

/* The hooks */

void address_trace_instruction(struct trace_builder *builder, const struct instruction *next)
{
    if (trace.has_open_string)
        close_string(builder);
    struct memory_access accesses[MAX_MEMORY_ACCESSES];
    size_t count = builder->next < trace.next_uncovered ? 0 : recorded_accesses(next, accesses);
    if (count == 0)
        return;
    if (accesses->is_repeated) {
        open_string(builder, next, accesses, count);
        return;
    }
    struct group group = begin_group(builder, address_registers(next, accesses, count));
    for (size_t i = 0; i < count; i++)
        (accesses[i].is_masked ? emit_masked_record : emit_whole_record)(&group, next,
                                                                         &accesses[i]);
    trace.next_uncovered = builder->next + 1;
    extend_group(&group);
    end_group(&group, !block_has_more(builder->superblock, trace.next_uncovered));
}

static bool has_records(const struct superblock *superblock)
{
    struct memory_access accesses[MAX_MEMORY_ACCESSES];
    for (size_t i = 0; i < superblock->count; i++)
        if (recorded_accesses(&superblock->instructions[i], accesses) > 0)
            return true;
    return false;
}

bool address_trace_begin(struct trace_builder *builder, size_t buffer_offset,
                         operand_numberer *number)
{
    struct emitter *code = &builder->code;
    trace.buffer_offset = buffer_offset;
    trace.number = number;
    trace.next_uncovered = trace.record_count = 0;
    trace.recently_spilled = 0;
    trace.has_open_string = false;
    if (!has_records(builder->superblock))
        return false;
    /* JRCXZ is the one branch that needs no flags. */
    emit_spill(code, REG(RCX));
    EMIT(code, MOVZX, in_register(REG(ECX)), resized(at_gs(cursor_offset() + SIGN_BYTE), 1));
    EMIT(code, LEA, in_register(REG(ECX)), in_memory(REG(RCX), -UINT8_MAX));
    struct forward_branch has_room = emit_short_forward(code, ZYDIS_MNEMONIC_JRCXZ);
    emit_restore(code, REG(RCX));
    emit_client_exit(builder);
    emit_arrival(code, has_room);
    emit_restore(code, REG(RCX));
    return true;
}
