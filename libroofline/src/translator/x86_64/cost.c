#include "cost.h"

#include "translator/client.h"

#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Flops */

struct arithmetic {
    unsigned flops_per_lane;
    unsigned lanes;
    enum flop_kind kind;
    unsigned lane_bits;
    enum precision precision;
};

/* A mnemonic is [v]STEM[digits]{p,s}{d,s,h}: packed or scalar, then the precision. */
static const struct operation {
    const char *stem;
    unsigned flops_per_lane;
    enum flop_kind kind;
    bool is_complex;
} operations[] = {
    {"add", 1, FLOP_ADD, false},       {"sub", 1, FLOP_ADD, false},
    {"mul", 1, FLOP_MULTIPLY, false},  {"div", 1, FLOP_DIVIDE, false},
    {"sqrt", 1, FLOP_SQRT, false},     {"rsqrt", 1, FLOP_MULTIPLY, false},
    {"rcp", 1, FLOP_MULTIPLY, false},  {"min", 1, FLOP_ADD, false},
    {"max", 1, FLOP_ADD, false},       {"range", 1, FLOP_ADD, false},
    {"addsub", 1, FLOP_ADD, false},    {"hadd", 1, FLOP_ADD, false},
    {"hsub", 1, FLOP_ADD, false},      {"fmadd", 2, FLOP_FMA, false},
    {"fmsub", 2, FLOP_FMA, false},     {"fnmadd", 2, FLOP_FMA, false},
    {"fnmsub", 2, FLOP_FMA, false},    {"fmaddsub", 2, FLOP_FMA, false},
    {"fmsubadd", 2, FLOP_FMA, false},  {"dpbf", 4, FLOP_FMA, false},
    {"4fmadd", 8, FLOP_FMA, false},    {"4fnmadd", 8, FLOP_FMA, false},
    {"fmulc", 6, FLOP_MULTIPLY, true}, {"fcmulc", 6, FLOP_MULTIPLY, true},
    {"fmaddc", 8, FLOP_FMA, true},     {"fcmaddc", 8, FLOP_FMA, true},
};

static const struct operation *find_operation(const char *stem, size_t length)
{
    while (length > 0 && stem[length - 1] >= '0' && stem[length - 1] <= '9')
        length--;
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (strlen(operations[i].stem) == length && memcmp(operations[i].stem, stem, length) == 0)
            return &operations[i];
    return NULL;
}

static unsigned precision_bits(char letter)
{
    return letter == 'd' ? 64 : letter == 's' ? 32 : letter == 'h' ? 16 : 0;
}

static struct arithmetic named_arithmetic(const struct instruction *instruction)
{
    ZydisRegister result = instruction->operands[0].reg.value;
    if (instruction->operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER ||
        result < ZYDIS_REGISTER_XMM0 || result > ZYDIS_REGISTER_ZMM31)
        return (struct arithmetic){0};
    const char *name = ZydisMnemonicGetString(instruction->decoded.mnemonic);
    name += name[0] == 'v';
    size_t length = strlen(name);
    if (length <= 2)
        return (struct arithmetic){0};
    char shape = name[length - 2];
    unsigned bits = precision_bits(name[length - 1]);
    const struct operation *operation = find_operation(name, length - 2);
    if (!operation || bits == 0 || (shape != 'p' && shape != 's'))
        return (struct arithmetic){0};
    unsigned lane_bits = operation->is_complex ? 2 * bits : bits;
    return (struct arithmetic){operation->flops_per_lane,
                               shape == 's' ? 1 : instruction->operands[0].size / lane_bits,
                               operation->kind, lane_bits,
                               bits == 64   ? PRECISION_DOUBLE
                               : bits == 32 ? PRECISION_SINGLE
                                            : PRECISION_HALF};
}

/* In each 128 bits, the products that the immediate selects, and the additions between them. */
static struct arithmetic dot_product(const struct instruction *instruction,
                                     enum precision precision)
{
    unsigned selectors = precision == PRECISION_SINGLE ? 0xf0 : 0x30;
    unsigned products = __builtin_popcount(instruction->decoded.raw.imm[0].value.u & selectors);
    return (struct arithmetic){products ? 2 * products - 1 : 0, instruction->operands[0].size / 128,
                               FLOP_MULTIPLY, 128, precision};
}

static struct arithmetic x87_arithmetic(enum flop_kind kind)
{
    return (struct arithmetic){1, 1, kind, 64, PRECISION_DOUBLE};
}

static struct arithmetic arithmetic_of(const struct instruction *instruction)
{
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_FADD:
    case ZYDIS_MNEMONIC_FADDP:
    case ZYDIS_MNEMONIC_FIADD:
    case ZYDIS_MNEMONIC_FSUB:
    case ZYDIS_MNEMONIC_FSUBP:
    case ZYDIS_MNEMONIC_FISUB:
    case ZYDIS_MNEMONIC_FSUBR:
    case ZYDIS_MNEMONIC_FSUBRP:
    case ZYDIS_MNEMONIC_FISUBR:
        return x87_arithmetic(FLOP_ADD);
    case ZYDIS_MNEMONIC_FMUL:
    case ZYDIS_MNEMONIC_FMULP:
    case ZYDIS_MNEMONIC_FIMUL:
        return x87_arithmetic(FLOP_MULTIPLY);
    case ZYDIS_MNEMONIC_FDIV:
    case ZYDIS_MNEMONIC_FDIVP:
    case ZYDIS_MNEMONIC_FIDIV:
    case ZYDIS_MNEMONIC_FDIVR:
    case ZYDIS_MNEMONIC_FDIVRP:
    case ZYDIS_MNEMONIC_FIDIVR:
        return x87_arithmetic(FLOP_DIVIDE);
    case ZYDIS_MNEMONIC_FSQRT:
        return x87_arithmetic(FLOP_SQRT);
    case ZYDIS_MNEMONIC_DPPS:
    case ZYDIS_MNEMONIC_VDPPS:
        return dot_product(instruction, PRECISION_SINGLE);
    case ZYDIS_MNEMONIC_DPPD:
    case ZYDIS_MNEMONIC_VDPPD:
        return dot_product(instruction, PRECISION_DOUBLE);
    default:
        return named_arithmetic(instruction);
    }
}

/* Bytes */

/* A hint names memory and moves none of it. */
static bool is_hint(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLDEMOTE:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
        return true;
    default:
        return decoded->mnemonic == ZYDIS_MNEMONIC_CLFLUSH ||
               decoded->meta.isa_set == ZYDIS_ISA_SET_AVX512PF_512;
    }
}

static bool is_accessed_memory(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
           (operand->mem.type == ZYDIS_MEMOP_TYPE_MEM ||
            operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB);
}

static const ZydisDecodedOperand *first_memory_operand(const struct instruction *instruction)
{
    for (int i = 0; i < instruction->decoded.operand_count; i++)
        if (is_accessed_memory(&instruction->operands[i]))
            return &instruction->operands[i];
    return NULL;
}

static struct amounts bytes_moved(const struct instruction *instruction)
{
    struct amounts moved = {0};
    for (int i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (!is_accessed_memory(operand))
            continue;
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
            moved.bytes_loaded += operand->size / 8;
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            moved.bytes_stored += operand->size / 8;
    }
    return moved;
}

/* Elements */

static unsigned register_bits(ZydisRegister name)
{
    return ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, name);
}

static bool is_masked(const ZydisDecodedInstruction *decoded)
{
    return decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX &&
           decoded->avx.mask.reg > ZYDIS_REGISTER_K0;
}

static bool is_repeated(const ZydisDecodedInstruction *decoded)
{
    return decoded->attributes &
           (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
}

/* The size of an element of a move that is masked by a vector, or 0 for other instructions. */
static unsigned masked_move_bytes(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_MASKMOVQ:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
        return 1;
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VPMASKMOVD:
        return 4;
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ:
        return 8;
    default:
        return 0;
    }
}

static struct elements elements_of_gather(const struct instruction *instruction,
                                          const ZydisDecodedOperand *memory)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    unsigned index_bits = decoded->opcode & 1 ? 64 : 32;
    unsigned widest_bits = index_bits > memory->size ? index_bits : memory->size;
    unsigned lanes = decoded->avx.vector_length / widest_bits;
    if (is_masked(decoded))
        return (struct elements){ELEMENTS_MASK_BITS, decoded->avx.mask.reg, lanes,
                                 memory->size / 8};
    return (struct elements){ELEMENTS_SIGN_BITS, instruction->operands[2].reg.value, lanes,
                             memory->size / 8};
}

/* A broadcast or a shuffle reads its whole operand, whatever the mask. */
static bool mask_selects_memory(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.exception_class) {
    case ZYDIS_EXCEPTION_CLASS_E1NF:
    case ZYDIS_EXCEPTION_CLASS_E2NF:
    case ZYDIS_EXCEPTION_CLASS_E3NF:
    case ZYDIS_EXCEPTION_CLASS_E4NF:
    case ZYDIS_EXCEPTION_CLASS_E5NF:
    case ZYDIS_EXCEPTION_CLASS_E6NF:
    case ZYDIS_EXCEPTION_CLASS_E9NF:
    case ZYDIS_EXCEPTION_CLASS_E10NF:
    case ZYDIS_EXCEPTION_CLASS_E11NF:
        return false;
    default:
        return decoded->avx.broadcast.mode == ZYDIS_BROADCAST_MODE_INVALID;
    }
}

static struct elements elements_of_masked(const struct instruction *instruction,
                                          const ZydisDecodedOperand *memory)
{
    struct elements elements = {ELEMENTS_MASK_BITS, instruction->decoded.avx.mask.reg,
                                arithmetic_of(instruction).lanes, 0};
    if (memory && mask_selects_memory(&instruction->decoded)) {
        elements.lanes = elements.lanes ? elements.lanes : memory->element_count;
        elements.bytes = memory->size / 8 / elements.lanes;
    }
    return elements.lanes > 0 ? elements : (struct elements){0};
}

struct elements instruction_elements(const struct instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    const ZydisDecodedOperand *memory = first_memory_operand(instruction);
    if (is_hint(decoded))
        return (struct elements){0};
    if (memory && memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
        return elements_of_gather(instruction, memory);
    if (is_masked(decoded))
        return elements_of_masked(instruction, memory);
    if (is_repeated(decoded))
        return (struct elements){ELEMENTS_REPEATED,
                                 decoded->address_width == 64 ? ZYDIS_REGISTER_RCX
                                                              : ZYDIS_REGISTER_ECX,
                                 0, memory ? memory->size / 8 : 0};
    unsigned bytes = masked_move_bytes(decoded->mnemonic);
    if (bytes == 0)
        return (struct elements){0};
    ZydisRegister mask = instruction->operands[1].reg.value;
    return (struct elements){ELEMENTS_SIGN_BITS, mask, register_bits(mask) / 8 / bytes, bytes};
}

/* The whole */

static enum width width_of(unsigned bits)
{
    return bits >= 512   ? WIDTH_512
           : bits >= 256 ? WIDTH_256
           : bits >= 128 ? WIDTH_128
                         : WIDTH_SCALAR;
}

static enum branch_kind branch_kind_of(const struct instruction *instruction)
{
    switch (instruction->flow) {
    case FLOW_BRANCH:
    case FLOW_JUMP:
    case FLOW_CALL:
    case FLOW_RETURN:
        return instruction_is_direct(instruction) ? BRANCH_DIRECT : BRANCH_INDIRECT;
    default:
        return BRANCH_NONE;
    }
}

struct cost instruction_cost(const struct instruction *instruction)
{
    if (is_hint(&instruction->decoded))
        return (struct cost){0};
    const ZydisDecodedOperand *memory = first_memory_operand(instruction);
    struct arithmetic arithmetic = arithmetic_of(instruction);
    struct elements elements = instruction_elements(instruction);
    struct cost cost = {.fixed = bytes_moved(instruction),
                        .kind = arithmetic.kind,
                        .precision = arithmetic.precision,
                        .width = width_of(arithmetic.lanes * arithmetic.lane_bits),
                        .access_width = width_of(memory ? memory->size : 0),
                        .branch = branch_kind_of(instruction)};
    if (elements.bytes > 0) {
        cost.per_element.bytes_loaded = cost.fixed.bytes_loaded ? elements.bytes : 0;
        cost.per_element.bytes_stored = cost.fixed.bytes_stored ? elements.bytes : 0;
        /* A comparison of strings reads two operands. */
        if (elements.source == ELEMENTS_REPEATED)
            cost.per_element = cost.fixed;
        cost.fixed = (struct amounts){0};
    }
    if (elements.source == ELEMENTS_REPEATED)
        cost.access_width = WIDTH_512;
    if (elements.source == ELEMENTS_NONE)
        cost.fixed.flops = (uint16_t)(arithmetic.flops_per_lane * arithmetic.lanes);
    else
        cost.per_element.flops = (uint16_t)arithmetic.flops_per_lane;
    return cost;
}

static bool is_non_temporal_store(ZydisMnemonic mnemonic)
{
    const char *name = ZydisMnemonicGetString(mnemonic);
    name += name[0] == 'v';
    return strncmp(name, "movnt", strlen("movnt")) == 0 || masked_move_bytes(mnemonic) == 1;
}

size_t instruction_accesses(const struct instruction *instruction,
                            struct memory_access accesses[MAX_MEMORY_ACCESSES])
{
    if (is_hint(&instruction->decoded))
        return 0;
    struct elements elements = instruction_elements(instruction);
    size_t count = 0;
    for (uint8_t i = 0; i < instruction->decoded.operand_count && count < MAX_MEMORY_ACCESSES;
         i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (!is_accessed_memory(operand))
            continue;
        ZydisRegister base = operand->mem.base;
        bool is_indexed = operand->mem.index != ZYDIS_REGISTER_NONE;
        bool is_written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        accesses[count++] = (struct memory_access){
            .operand = i,
            .is_read = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
            .is_written = is_written,
            .is_non_temporal = is_written && is_non_temporal_store(instruction->decoded.mnemonic),
            .is_static = !is_indexed && (base == ZYDIS_REGISTER_NONE || base == ZYDIS_REGISTER_RIP),
            .is_on_stack = !is_indexed && base == ZYDIS_REGISTER_RSP,
            .is_indexed_by_vector = operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB,
            .is_masked = elements.bytes > 0 && elements.source != ELEMENTS_REPEATED,
            .is_repeated = elements.source == ELEMENTS_REPEATED,
            .bytes = operand->size / 8,
        };
    }
    return count;
}
