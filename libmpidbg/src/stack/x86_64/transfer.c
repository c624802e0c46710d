#include "transfer.h"

enum { NO_REGISTER = -1 };

static const struct value unknown;

static int dwarf_number(ZydisRegister name)
{
    static const int numbers[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI,
                                  R8,  R9,  R10, R11, R12, R13, R14, R15};
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    bool is_general = whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15;
    return is_general ? numbers[whole - ZYDIS_REGISTER_RAX] : NO_REGISTER;
}

static int register_of(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? dwarf_number(operand->reg.value)
                                                        : NO_REGISTER;
}

static int size_of(const ZydisDecodedOperand *operand)
{
    return operand->size / 8;
}

static struct value of_kind(enum value_kind kind, uint64_t number)
{
    return (struct value){.number = (int64_t)number, .kind = (uint8_t)kind, .size = WORD};
}

static bool is_plain(const struct value *value, enum value_kind kind)
{
    return value->kind == kind && value->loads == 0;
}

/* The base of a memory operand, without its displacement and index. */
static struct value base_of(const struct state *state, const struct instruction *instruction,
                            const ZydisDecodedOperand *operand)
{
    if (operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS)
        return unknown;
    if (operand->mem.base == ZYDIS_REGISTER_RIP)
        return of_kind(VALUE_ADDRESS, instruction->end);
    if (operand->mem.base == ZYDIS_REGISTER_NONE)
        return of_kind(VALUE_ADDRESS, 0);
    int base = dwarf_number(operand->mem.base);
    return base == NO_REGISTER ? unknown : state->registers[base];
}

/* The address in a memory operand, without its index. */
static struct value address_of(const struct state *state, const struct instruction *instruction,
                               const ZydisDecodedOperand *operand)
{
    struct value base = base_of(state, instruction, operand);
    if (!is_plain(&base, VALUE_STACK) && !is_plain(&base, VALUE_ADDRESS))
        return unknown;
    return of_kind(base.kind, (uint64_t)base.number + (uint64_t)operand->mem.disp.value);
}

static bool is_indexed(const ZydisDecodedOperand *operand)
{
    return operand->mem.index != ZYDIS_REGISTER_NONE;
}

static struct value load(const struct state *state, const struct instruction *instruction,
                         const ZydisDecodedOperand *operand)
{
    struct value address = address_of(state, instruction, operand);
    if (is_indexed(operand)) {
        bool is_table = address.kind == VALUE_ADDRESS && operand->mem.scale == sizeof(int32_t) &&
                        instruction->decoded.mnemonic == ZYDIS_MNEMONIC_MOVSXD;
        return is_table ? of_kind(VALUE_TABLE_ENTRY, (uint64_t)address.number) : unknown;
    }
    if (address.kind == VALUE_STACK)
        return state_load(state, address.number, size_of(operand));
    struct value chain = base_of(state, instruction, operand);
    if ((chain.kind != VALUE_ADDRESS && chain.kind != VALUE_ARGUMENT) || chain.size != WORD ||
        size_of(operand) != WORD || chain.loads == MAX_LOADS)
        return unknown;
    if (address.kind == VALUE_ADDRESS)
        chain = address;
    else
        chain.offsets[chain.loads] = (int32_t)operand->mem.disp.value;
    chain.loads++;
    return chain;
}

static struct value read_operand(const struct state *state, const struct instruction *instruction,
                                 const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return load(state, instruction, operand);
    int number = register_of(operand);
    return number == NO_REGISTER ? unknown
                                 : value_narrowed(state->registers[number], size_of(operand));
}

static void store(struct state *state, const struct instruction *instruction,
                  const ZydisDecodedOperand *operand, struct value value)
{
    struct value address = address_of(state, instruction, operand);
    bool is_exact = !is_indexed(operand) && size_of(operand) > 0 &&
                    instruction->decoded.meta.category != ZYDIS_CATEGORY_STRINGOP;
    if (address.kind == VALUE_STACK && is_exact) {
        state_store(state, address.number, size_of(operand), value, false);
    } else if (address.kind != VALUE_ADDRESS || !is_exact) {
        state_escape(state, address);
        state_forget_escaped(state);
    }
}

static void write_operand(struct state *state, const struct instruction *instruction,
                          const ZydisDecodedOperand *operand, struct value value)
{
    int number = register_of(operand);
    bool sets_frame_pointer = number == RBP &&
                              instruction->decoded.mnemonic == ZYDIS_MNEMONIC_MOV &&
                              register_of(&instruction->operands[1]) == RSP;
    if (number != RSP && !sets_frame_pointer)
        state_escape(state, value);
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        store(state, instruction, operand, value);
    else if (number != NO_REGISTER)
        state->registers[number] = value_narrowed(value, size_of(operand));
}

static void move_stack_pointer(struct state *state, int64_t distance)
{
    if (state->registers[RSP].kind == VALUE_STACK)
        state->registers[RSP].number += distance;
}

static void push(struct state *state, struct value value)
{
    state_escape(state, value);
    move_stack_pointer(state, -WORD);
    if (state->registers[RSP].kind == VALUE_STACK)
        state_store(state, state->registers[RSP].number, WORD, value, true);
}

static struct value pop(struct state *state)
{
    const struct value *top = &state->registers[RSP];
    struct value value = top->kind == VALUE_STACK ? state_load(state, top->number, WORD) : unknown;
    move_stack_pointer(state, WORD);
    return value;
}

static void forget_outputs(struct state *state, const struct instruction *instruction)
{
    const ZydisDecodedOperand *operands = instruction->operands;
    int count = instruction->decoded.operand_count;
    bool changes_stack_pointer = count > 0 && register_of(&operands[0]) == RSP;
    for (int i = 0; i < count && !changes_stack_pointer; i++)
        if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_READ &&
            register_of(&operands[i]) != NO_REGISTER)
            state_escape(state, state->registers[register_of(&operands[i])]);
    /* Memory comes first, since its address may be in a register that changes too. */
    for (int i = 0; i < count; i++)
        if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
            operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            store(state, instruction, &operands[i], unknown);
    for (int i = 0; i < count; i++)
        if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
            register_of(&operands[i]) != NO_REGISTER)
            state->registers[register_of(&operands[i])] = unknown;
}

/* The sums that matter: a frame's size, and a jump table's entry with the table's address. */
static bool add(struct state *state, const struct instruction *instruction, int sign)
{
    const ZydisDecodedOperand *to = &instruction->operands[0], *from = &instruction->operands[1];
    if (register_of(to) == RSP && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        move_stack_pointer(state, sign * from->imm.value.s);
        return true;
    }
    struct value a = read_operand(state, instruction, to);
    struct value b = read_operand(state, instruction, from);
    bool is_target = (a.kind == VALUE_TABLE_ENTRY && is_plain(&b, VALUE_ADDRESS)) ||
                     (b.kind == VALUE_TABLE_ENTRY && is_plain(&a, VALUE_ADDRESS));
    if (sign < 0 || !is_target || a.number != b.number)
        return false;
    write_operand(state, instruction, to, of_kind(VALUE_TABLE_TARGET, (uint64_t)a.number));
    return true;
}

static void load_address(struct state *state, const struct instruction *instruction)
{
    const ZydisDecodedOperand *from = &instruction->operands[1];
    struct value address = address_of(state, instruction, from);
    if (is_indexed(from)) {
        state_escape(state, address);
        address = unknown;
    }
    write_operand(state, instruction, &instruction->operands[0], address);
}

static bool transfer_if_understood(struct state *state, const struct instruction *instruction)
{
    const ZydisDecodedOperand *first = &instruction->operands[0], *second = first + 1;
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return true;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVSXD:
        write_operand(state, instruction, first, read_operand(state, instruction, second));
        return true;
    case ZYDIS_MNEMONIC_CDQE:
        state->registers[RAX] = value_narrowed(state->registers[RAX], sizeof(int32_t));
        return true;
    case ZYDIS_MNEMONIC_LEA:
        load_address(state, instruction);
        return true;
    case ZYDIS_MNEMONIC_PUSH:
        push(state, read_operand(state, instruction, first));
        return true;
    case ZYDIS_MNEMONIC_POP:
        write_operand(state, instruction, first, pop(state));
        return true;
    case ZYDIS_MNEMONIC_LEAVE:
        state->registers[RSP] = state->registers[RBP];
        state->registers[RBP] = pop(state);
        return true;
    case ZYDIS_MNEMONIC_ADD:
        return add(state, instruction, 1);
    case ZYDIS_MNEMONIC_SUB:
        return add(state, instruction, -1);
    case ZYDIS_MNEMONIC_CMP:
        state->compared =
            second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? (uint32_t)second->imm.value.u : 0;
        return true;
    default:
        return false;
    }
}

void transfer(struct state *state, const struct instruction *instruction)
{
    if (!transfer_if_understood(state, instruction))
        forget_outputs(state, instruction);
}

struct value branch_target(const struct state *state, const struct instruction *instruction)
{
    const ZydisDecodedOperand *operand = &instruction->operands[0];
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return of_kind(VALUE_ADDRESS, instruction->end + operand->imm.value.u);
    return read_operand(state, instruction, operand);
}
