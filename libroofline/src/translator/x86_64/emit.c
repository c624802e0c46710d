#include "emit.h"

#include <string.h>

/* Operands */

struct operand in_register(ZydisRegister name)
{
    return (struct operand){.encoded = {.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = name}};
}

struct operand immediate(uint64_t value)
{
    return (struct operand){.encoded = {.type = ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.u = value}};
}

struct operand in_array(ZydisRegister base, ZydisRegister index, uint8_t scale,
                        int64_t displacement)
{
    return (struct operand){.encoded = {.type = ZYDIS_OPERAND_TYPE_MEMORY,
                                        .mem = {base, index, scale, displacement, 8}}};
}

struct operand in_memory(ZydisRegister base, int64_t displacement)
{
    return in_array(base, REG(NONE), 0, displacement);
}

struct operand at_gs(size_t offset)
{
    struct operand operand = in_memory(REG(NONE), (int64_t)offset);
    operand.segment = ZYDIS_ATTRIB_HAS_SEGMENT_GS;
    return operand;
}

struct operand resized(struct operand memory, uint16_t bytes)
{
    memory.encoded.mem.size = bytes;
    return memory;
}

/* Bytes */

uintptr_t emit_here(const struct emitter *code)
{
    return code->address + code->length;
}

static uint8_t *take_room(struct emitter *code, size_t size)
{
    code->failed |= size > code->capacity - code->length;
    if (code->failed)
        return NULL;
    code->length += size;
    return code->bytes + code->length - size;
}

void emit_data(struct emitter *code, const void *data, size_t size)
{
    uint8_t *room = take_room(code, size);
    if (room)
        memcpy(room, data, size);
}

void emit_nops(struct emitter *code, size_t size)
{
    uint8_t *room = take_room(code, size);
    if (room)
        ZydisEncoderNopFill(room, size);
}

void emit_alignment(struct emitter *code, size_t alignment)
{
    emit_nops(code, -emit_here(code) % alignment);
}

void emit_patch_site(struct emitter *code, size_t offset, size_t size)
{
    /* The processor fetches such a block of code in one piece. */
    const size_t block = 32;
    size_t start = (emit_here(code) + offset) % block;
    if (start + size > block)
        emit_nops(code, block - start);
}

bool emit_avoids_jcc_erratum;

void emit_branch_site(struct emitter *code, size_t size)
{
    if (emit_avoids_jcc_erratum)
        emit_patch_site(code, 0, size + 1);
    else
        emit_patch_site(code, size - sizeof(int32_t), sizeof(int32_t));
}

/* Instructions that are written directly */

enum { REX = 0x40, REX_WIDE = 8, REX_REGISTER = 4, REX_INDEX = 2, REX_BASE = 1 };

static uint8_t number_of(ZydisRegister name)
{
    return (uint8_t)(name - REG(RAX));
}

/* `field` is a register's number, or the rest of the opcode. */
static void emit_with_gs(struct emitter *code, uint8_t opcode, uint8_t field, size_t offset)
{
    uint32_t displacement = (uint32_t)offset;
    EMIT_BYTES(code, 0x65, REX | REX_WIDE | (field >= 8 ? REX_REGISTER : 0), opcode,
               (uint8_t)(field % 8 << 3 | 4), 0x25);
    emit_data(code, &displacement, sizeof displacement);
}

void emit_load(struct emitter *code, ZydisRegister to, size_t gs_offset)
{
    emit_with_gs(code, 0x8b, number_of(to), gs_offset);
}

void emit_store(struct emitter *code, size_t gs_offset, ZydisRegister from)
{
    emit_with_gs(code, 0x89, number_of(from), gs_offset);
}

void emit_store_byte(struct emitter *code, size_t gs_offset, uint8_t value)
{
    EMIT_BYTES(code, 0x65, 0xc6, 0x04, 0x25);
    emit_data(code, &(uint32_t){(uint32_t)gs_offset}, sizeof(uint32_t));
    EMIT_BYTES(code, value);
}

void emit_add_in_memory(struct emitter *code, size_t gs_offset, int8_t amount)
{
    emit_with_gs(code, 0x83, 0, gs_offset);
    emit_data(code, &amount, sizeof amount);
}

void emit_increment(struct emitter *code, size_t gs_offset)
{
    emit_with_gs(code, 0xff, 0, gs_offset);
}

void emit_constant(struct emitter *code, ZydisRegister to, uint64_t value)
{
    uint8_t number = number_of(to);
    bool is_wide = value > UINT32_MAX;
    EMIT_BYTES(code, REX | (is_wide ? REX_WIDE : 0) | (number >= 8 ? REX_BASE : 0),
               0xb8 + number % 8);
    emit_data(code, &value, is_wide ? sizeof value : sizeof(uint32_t));
}

/* The operand is `[base + offset]`. */
static void emit_with_base(struct emitter *code, uint8_t opcode, ZydisRegister other,
                           ZydisRegister base, int32_t offset)
{
    uint8_t field = number_of(other), number = number_of(base);
    bool is_short = offset == (int8_t)offset;
    EMIT_BYTES(code,
               REX | REX_WIDE | (field >= 8 ? REX_REGISTER : 0) | (number >= 8 ? REX_BASE : 0),
               opcode, (uint8_t)((is_short ? 0x40 : 0x80) | field % 8 << 3 | number % 8));
    if (base == REG(RSP) || base == REG(R12))
        EMIT_BYTES(code, 0x24); /* These two need an index byte. */
    emit_data(code, &offset, is_short ? 1 : sizeof offset);
}

void emit_add(struct emitter *code, ZydisRegister sum, int32_t amount)
{
    emit_with_base(code, 0x8d, sum, sum, amount);
}

void emit_load_from_stack(struct emitter *code, ZydisRegister to, int32_t offset)
{
    emit_with_base(code, 0x8b, to, REG(RSP), offset);
}

void emit_store_to_stack(struct emitter *code, int32_t offset, ZydisRegister from)
{
    emit_with_base(code, 0x89, from, REG(RSP), offset);
}

static void emit_with_register(struct emitter *code, uint8_t opcode, ZydisRegister name)
{
    if (number_of(name) >= 8)
        EMIT_BYTES(code, REX | REX_BASE);
    EMIT_BYTES(code, opcode + number_of(name) % 8);
}

void emit_push(struct emitter *code, ZydisRegister from)
{
    emit_with_register(code, 0x50, from);
}

void emit_push_constant(struct emitter *code, int32_t value)
{
    EMIT_BYTES(code, 0x68);
    emit_data(code, &value, sizeof value);
}

void emit_pop(struct emitter *code, ZydisRegister to)
{
    emit_with_register(code, 0x58, to);
}

/* Instructions from Zydis's encoder */

static void encode(struct emitter *code, const ZydisEncoderRequest *request)
{
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    ZyanUSize length = sizeof bytes;
    code->failed |= ZYAN_FAILED(ZydisEncoderEncodeInstruction(request, bytes, &length));
    emit_data(code, bytes, length);
}

void emit(struct emitter *code, ZydisMnemonic mnemonic, const struct operand *operands,
          size_t count)
{
    ZydisEncoderRequest request = {.machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
                                   .mnemonic = mnemonic,
                                   .operand_count = (ZyanU8)count};
    for (size_t i = 0; i < count; i++) {
        request.operands[i] = operands[i].encoded;
        request.prefixes |= operands[i].segment;
    }
    encode(code, &request);
}

/* Branches */

/* Sets the field of `size` bytes at `field` to the distance from `from` to `to`. */
static void set_distance(struct emitter *code, size_t field, size_t size, uintptr_t from,
                         uintptr_t to)
{
    int64_t distance = (int64_t)(to - from);
    code->failed |= distance != (size == 1 ? (int8_t)distance : (int32_t)distance);
    if (!code->failed)
        memcpy(code->bytes + field, &distance, size);
}

void emit_aim(struct emitter *code, struct forward_branch branch, uintptr_t destination)
{
    set_distance(code, branch.end - branch.distance_bytes, branch.distance_bytes,
                 code->address + branch.end, destination);
}

static struct forward_branch emit_branch(struct emitter *code, ZydisMnemonic mnemonic,
                                         bool is_short)
{
    encode(code, &(ZydisEncoderRequest){
                     .machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
                     .mnemonic = mnemonic,
                     .branch_width = is_short ? ZYDIS_BRANCH_WIDTH_8 : ZYDIS_BRANCH_WIDTH_32,
                     .operand_count = 1,
                     .operands = {immediate(0).encoded},
                 });
    return (struct forward_branch){code->length, is_short ? 1 : 4};
}

struct forward_branch emit_forward(struct emitter *code, ZydisMnemonic mnemonic)
{
    if (mnemonic != ZYDIS_MNEMONIC_JMP)
        return emit_branch(code, mnemonic, false);
    EMIT_BYTES(code, 0xe9, 0, 0, 0, 0);
    return (struct forward_branch){code->length, 4};
}

struct forward_branch emit_short_forward(struct emitter *code, ZydisMnemonic mnemonic)
{
    return emit_branch(code, mnemonic, true);
}

struct forward_branch emit_copy_of_branch(struct emitter *code, const struct instruction *branch)
{
    emit_branch_site(code, NEAR_BRANCH_BYTES);
    /* The short form and the long both have the condition in their opcode's low bits. */
    EMIT_BYTES(code, 0x0f, 0x80 | branch->decoded.opcode % 16, 0, 0, 0, 0);
    return (struct forward_branch){code->length, 4};
}

struct forward_branch emit_copy_of_short_branch(struct emitter *code,
                                                const struct instruction *branch)
{
    emit_data(code, branch->bytes, branch->decoded.length);
    return (struct forward_branch){code->length, 1};
}

void emit_arrival(struct emitter *code, struct forward_branch branch)
{
    emit_aim(code, branch, emit_here(code));
}

void emit_jump(struct emitter *code, ZydisMnemonic mnemonic, uintptr_t destination)
{
    emit_aim(code, emit_forward(code, mnemonic), destination);
}

struct forward_branch emit_push_of_later_data(struct emitter *code)
{
    EMIT_BYTES(code, 0xff, 0x35, 0, 0, 0, 0);
    return (struct forward_branch){code->length, 4};
}

struct forward_branch emit_branch_if_rcx_is_zero(struct emitter *code)
{
    EMIT_BYTES(code, 0xe3, 0);
    return (struct forward_branch){code->length, 1};
}

struct forward_branch emit_branch_if_equal(struct emitter *code, ZydisRegister name, uint64_t value)
{
    uint8_t number = number_of(name);
    if (value > INT8_MAX + 1 && value <= INT32_MAX) {
        emit_with_base(code, 0x8d, REG(RCX), name, -(int32_t)value);
    } else {
        emit_constant(code, REG(RCX), -value);
        /* lea rcx, [rcx + name] */
        EMIT_BYTES(code, REX | REX_WIDE | (number >= 8 ? REX_INDEX : 0), 0x8d, 0x0c,
                   (uint8_t)(number % 8 << 3 | 1));
    }
    return emit_branch_if_rcx_is_zero(code);
}

void emit_call_through(struct emitter *code, uintptr_t pointer)
{
    EMIT_BYTES(code, 0xff, 0x15, 0, 0, 0, 0);
    emit_aim(code, (struct forward_branch){code->length, 4}, pointer);
}

/* The program's instructions */

bool emit_can_copy(const struct emitter *code, const struct instruction *instruction)
{
    int64_t distance = (int64_t)(instruction_relative_address(instruction) - emit_here(code));
    return !instruction_relative_operand(instruction) ||
           (distance > INT32_MIN + ZYDIS_MAX_INSTRUCTION_LENGTH && distance < INT32_MAX);
}

void emit_copy(struct emitter *code, const struct instruction *instruction)
{
    size_t start = code->length;
    emit_data(code, instruction->bytes, instruction->decoded.length);
    if (instruction_relative_operand(instruction))
        set_distance(code, start + instruction->decoded.raw.disp.offset, 4, emit_here(code),
                     instruction_relative_address(instruction));
}

void emit_copy_with_base(struct emitter *code, const struct instruction *instruction,
                         ZydisRegister base)
{
    ZydisEncoderRequest request;
    code->failed |= ZYAN_FAILED(ZydisEncoderDecodedInstructionToEncoderRequest(
        &instruction->decoded, instruction->operands, instruction->decoded.operand_count_visible,
        &request));
    if (code->failed)
        return;
    for (int i = 0; i < request.operand_count; i++) {
        ZydisEncoderOperand *operand = &request.operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            operand->mem.base = base;
            operand->mem.displacement =
                base ? 0 : (int64_t)instruction_relative_address(instruction);
        }
    }
    encode(code, &request);
}

static struct operand same_memory(const ZydisDecodedOperand *original)
{
    const ZydisDecodedOperandMem *memory = &original->mem;
    struct operand operand =
        in_array(memory->base, memory->index, memory->scale, memory->disp.value);
    operand.segment = memory->segment == REG(FS) ? ZYDIS_ATTRIB_HAS_SEGMENT_FS : 0;
    return operand;
}

void emit_load_target(struct emitter *code, const struct instruction *transfer, ZydisRegister base,
                      int32_t stack_lowered)
{
    const ZydisDecodedOperand *original = &transfer->operands[0];
    struct operand r11 = in_register(REG(R11));
    if (original->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        ZydisRegister name = original->reg.value;
        emit_with_base(code, 0x8d, REG(R11), name, name == REG(RSP) ? stack_lowered : 0);
        return;
    }
    struct operand target = same_memory(original);
    if (base)
        target.encoded = in_memory(base, 0).encoded;
    else if (original->mem.base == REG(RSP))
        target.encoded.mem.displacement += stack_lowered;
    EMIT(code, MOV, r11, target);
    if (!base && instruction_relative_operand(transfer))
        emit_aim(code, (struct forward_branch){code->length, 4},
                 instruction_relative_address(transfer));
}
