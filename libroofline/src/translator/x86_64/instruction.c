#include "instruction.h"

#include <string.h>

/* Copies keep their counts at the GS base, so the program can't have it. */
static bool uses_gs(const struct instruction *instruction)
{
    for (int i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.segment == ZYDIS_REGISTER_GS)
            return true;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == ZYDIS_REGISTER_GS)
            return true;
    }
    return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_RDGSBASE ||
           instruction->decoded.mnemonic == ZYDIS_MNEMONIC_WRGSBASE;
}

static enum flow flow_of_transfer(const ZydisDecodedInstruction *decoded, enum flow flow)
{
    /* Those of no type are transactions and returns from interrupts. */
    bool is_near = decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_SHORT ||
                   decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_NEAR;
    return is_near ? flow : FLOW_UNSUPPORTED;
}

static enum flow flow_of(const struct instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    if (uses_gs(instruction) ||
        (instruction_relative_operand(instruction) && decoded->address_width != 64))
        return FLOW_UNSUPPORTED;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_UD2 || decoded->mnemonic == ZYDIS_MNEMONIC_HLT)
        return FLOW_FAULT;
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return flow_of_transfer(decoded, FLOW_BRANCH);
    case ZYDIS_CATEGORY_UNCOND_BR:
        return flow_of_transfer(decoded, FLOW_JUMP);
    case ZYDIS_CATEGORY_CALL:
        return flow_of_transfer(decoded, FLOW_CALL);
    case ZYDIS_CATEGORY_RET:
        /* No convention has a callee pop so much. Its copy would spill onto the return address. */
        if (decoded->raw.imm[0].value.u > RED_ZONE_BYTES / 2)
            return FLOW_UNSUPPORTED;
        return flow_of_transfer(decoded, FLOW_RETURN);
    case ZYDIS_CATEGORY_SYSCALL:
        return decoded->mnemonic == ZYDIS_MNEMONIC_SYSCALL ? FLOW_SYSCALL : FLOW_UNSUPPORTED;
    /* Breakpoints among them, which a debugger must meet where it put them. */
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_SYSRET:
    case ZYDIS_CATEGORY_SGX:
    case ZYDIS_CATEGORY_UINTR:
    /* The size of a tile is not in the instruction, so its cost is unknown. */
    case ZYDIS_CATEGORY_AMX_TILE:
        return FLOW_UNSUPPORTED;
    default:
        return FLOW_ONWARD;
    }
}

bool instruction_decode(struct instruction *instruction, const void *code, size_t available)
{
    /* From a copy, as another thread may be rewriting the original. */
    size_t size = available < sizeof instruction->bytes ? available : sizeof instruction->bytes;
    memcpy(instruction->bytes, code, size);
    instruction->address = (uintptr_t)code;

    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, instruction->bytes, size,
                                           &instruction->decoded, instruction->operands)))
        return false;
    instruction->flow = flow_of(instruction);
    return true;
}

size_t instruction_length(const void *code, size_t available)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    return ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code, available, &decoded))
               ? 0
               : decoded.length;
}

static register_set operand_registers(const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return register_bit(operand->reg.value);
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return register_bit(operand->mem.base) | register_bit(operand->mem.index);
    return 0;
}

uintptr_t instruction_end(const struct instruction *instruction)
{
    return instruction->address + instruction->decoded.length;
}

bool instruction_is_direct(const struct instruction *instruction)
{
    return instruction->decoded.raw.imm[0].is_relative;
}

uintptr_t instruction_target(const struct instruction *instruction)
{
    return instruction_end(instruction) + instruction->decoded.raw.imm[0].value.u;
}

bool instruction_has_long_form(const struct instruction *branch)
{
    const uint8_t first_loop_opcode = 0xe0;
    return branch->decoded.opcode < first_loop_opcode;
}

enum dead_flags instruction_dead_flags(const struct instruction *instruction)
{
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_COMISS:
    case ZYDIS_MNEMONIC_COMISD:
    case ZYDIS_MNEMONIC_UCOMISS:
    case ZYDIS_MNEMONIC_UCOMISD:
    case ZYDIS_MNEMONIC_VCOMISS:
    case ZYDIS_MNEMONIC_VCOMISD:
    case ZYDIS_MNEMONIC_VUCOMISS:
    case ZYDIS_MNEMONIC_VUCOMISD:
        return FLAGS_DEAD;
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        return FLAGS_DEAD_BUT_CARRY;
    default:
        return FLAGS_LIVE;
    }
}

ZydisRegister instruction_dead_register(const struct instruction *instruction)
{
    const ZydisDecodedOperand *to = &instruction->operands[0], *from = &instruction->operands[1];
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    bool only_moves = mnemonic == ZYDIS_MNEMONIC_LEA ||
                      (mnemonic == ZYDIS_MNEMONIC_MOV && from->type != ZYDIS_OPERAND_TYPE_MEMORY);
    if (!only_moves || to->type != ZYDIS_OPERAND_TYPE_REGISTER || to->size < 32)
        return ZYDIS_REGISTER_NONE;
    /* A signal handler would run on whatever the stack pointer held. */
    register_set live = operand_registers(from) | register_bit(ZYDIS_REGISTER_RSP);
    if (!(register_bit(to->reg.value) & ~live))
        return ZYDIS_REGISTER_NONE;
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, to->reg.value);
}

const ZydisDecodedOperand *instruction_relative_operand(const struct instruction *instruction)
{
    for (int i = 0; i < instruction->decoded.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            ZydisRegisterGetClass(operand->mem.base) == ZYDIS_REGCLASS_IP)
            return operand;
    }
    return NULL;
}

uintptr_t instruction_relative_address(const struct instruction *instruction)
{
    return instruction_end(instruction) + (uintptr_t)instruction->decoded.raw.disp.value;
}

register_set register_bit(ZydisRegister name)
{
    if (name < ZYDIS_REGISTER_AL || name > ZYDIS_REGISTER_R15)
        return 0;
    if (name < ZYDIS_REGISTER_RAX)
        name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return (register_set)(1U << (name - ZYDIS_REGISTER_RAX));
}

register_set instruction_registers(const struct instruction *instruction)
{
    register_set used = 0;
    for (int i = 0; i < instruction->decoded.operand_count; i++)
        used |= operand_registers(&instruction->operands[i]);
    return used;
}

ZydisRegister spare_register(register_set used)
{
    /* R11 and RCX come late: lookups spill them, and each spill waits for the last. */
    static const ZydisRegister by_preference[] = {
        ZYDIS_REGISTER_R10, ZYDIS_REGISTER_R9,  ZYDIS_REGISTER_R8,  ZYDIS_REGISTER_R11,
        ZYDIS_REGISTER_R15, ZYDIS_REGISTER_R14, ZYDIS_REGISTER_R13, ZYDIS_REGISTER_R12,
        ZYDIS_REGISTER_RBX, ZYDIS_REGISTER_RBP, ZYDIS_REGISTER_RSI, ZYDIS_REGISTER_RDI,
        ZYDIS_REGISTER_RCX, ZYDIS_REGISTER_RDX,
    };
    for (size_t i = 0; i < sizeof by_preference / sizeof *by_preference; i++)
        if (!(used & register_bit(by_preference[i])))
            return by_preference[i];
    return by_preference[0];
}

static bool uses_high_byte(const struct instruction *instruction)
{
    for (int i = 0; i < instruction->decoded.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->reg.value >= ZYDIS_REGISTER_AH && operand->reg.value <= ZYDIS_REGISTER_BH)
            return true;
    }
    return false;
}

ZydisRegister instruction_spare_register(const struct instruction *instruction,
                                         ZydisRegister preferred, register_set barred)
{
    /* R8 to R15 take a prefix that AH and its like can't have. */
    const register_set upper_eight = 0xff00;
    barred |= instruction_registers(instruction) | (uses_high_byte(instruction) ? upper_eight : 0);
    return barred & register_bit(preferred) ? spare_register(barred) : preferred;
}
