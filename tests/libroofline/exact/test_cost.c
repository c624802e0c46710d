/* The parts that only look at an instruction. None is run, so any processor will do. */
#include "cost.h"
#include "emit.h"
#include "harness.h"

#include <link.h>
#include <string.h>

struct expected_cost {
    uint32_t flops, bytes, lane_flops, lane_bytes, lanes;
    uint8_t code[16];
    char text[92];
};
extern const struct expected_cost expected_costs[], expected_costs_end[];

TEST(each_instruction_costs_what_the_table_says)
{
    int wrong = 0;
    for (const struct expected_cost *row = expected_costs;
         (uintptr_t)row < (uintptr_t)expected_costs_end; row++) {
        struct instruction instruction;
        assert_true(instruction_decode(&instruction, row->code, sizeof row->code));
        struct cost cost = instruction_cost(&instruction);
        struct expected_cost found = {cost.fixed.flops,
                                      cost.fixed.bytes_loaded + cost.fixed.bytes_stored,
                                      cost.per_element.flops,
                                      cost.per_element.bytes_loaded + cost.per_element.bytes_stored,
                                      instruction_elements(&instruction).lanes,
                                      .code = {0}};
        if (memcmp(&found, row, offsetof(struct expected_cost, code)) == 0)
            continue;
        print_error("%s: %u, %u, %u, %u, %u\n", row->text, found.flops, found.bytes,
                    found.lane_flops, found.lane_bytes, found.lanes);
        wrong++;
    }
    assert_int_equal(wrong, 0);
    assert_true((uintptr_t)expected_costs_end - (uintptr_t)expected_costs >
                100 * sizeof *expected_costs);
}

static void assert_same_but_for_base(const struct instruction *original)
{
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    struct emitter code = {.bytes = bytes, .capacity = sizeof bytes};
    ZydisRegister base = instruction_spare_register(original, REG(R11), 0);
    emit_copy_with_base(&code, original, base);
    struct instruction copy = {0};
    if (code.failed || !instruction_decode(&copy, bytes, code.length))
        fail_msg("can't copy %s", ZydisMnemonicGetString(original->decoded.mnemonic));
    assert_int_equal(copy.decoded.mnemonic, original->decoded.mnemonic);
    assert_int_equal(copy.decoded.operand_count, original->decoded.operand_count);
    assert_int_equal(copy.decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK,
                     original->decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK);
    assert_int_equal(copy.decoded.avx.mask.mode, original->decoded.avx.mask.mode);
    assert_int_equal(copy.decoded.avx.broadcast.mode, original->decoded.avx.broadcast.mode);
    for (int i = 0; i < copy.decoded.operand_count_visible; i++) {
        const ZydisDecodedOperand *was = &original->operands[i], *is = &copy.operands[i];
        assert_int_equal(is->type, was->type);
        if (is->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
            assert_int_equal(is->imm.value.u, was->imm.value.u);
            continue;
        }
        assert_int_equal(is->size, was->size);
        if (is->type == ZYDIS_OPERAND_TYPE_REGISTER)
            assert_int_equal(is->reg.value, was->reg.value);
        else
            assert_true(is->mem.base == base && !is->mem.index && is->mem.disp.value == 0);
    }
}

static size_t check_code(uintptr_t start, uintptr_t end)
{
    size_t checked = 0;
    struct instruction instruction;
    for (uintptr_t at = start; at < end;) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        bool is_decoded = instruction_decode(&instruction, (const void *)at, end - at);
        at = is_decoded ? instruction_end(&instruction) : at + 1;
        if (is_decoded && instruction.flow == FLOW_ONWARD &&
            instruction_relative_operand(&instruction)) {
            assert_same_but_for_base(&instruction);
            checked++;
        }
    }
    return checked;
}

static int check_module(struct dl_phdr_info *module, size_t size, void *checked)
{
    (void)size;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
            *(size_t *)checked += check_code(start, start + segment->p_filesz);
    }
    return 0;
}

TEST(every_relative_operand_in_the_loaded_libraries_can_be_given_a_base)
{
    /* Compilers rarely make these. */
    __asm__ volatile("jmp 1f\n"
                     "mov %%ah, 0(%%rip)\n"
                     "lock cmpxchg16b 0(%%rip)\n"
                     "pushq 0(%%rip)\n"
                     "imul $1000, 0(%%rip), %%r11\n"
                     "vfmadd231pd 0(%%rip)%{1to8%}, %%zmm1, %%zmm20%{%%k1%}%{z%}\n"
                     "vblendvpd %%ymm3, 0(%%rip), %%ymm1, %%ymm0\n"
                     "1:" ::);
    size_t checked = 0;
    dl_iterate_phdr(check_module, &checked);
    assert_true(checked > 1000);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_instruction_costs_what_the_table_says),
        cmocka_unit_test(every_relative_operand_in_the_loaded_libraries_can_be_given_a_base),
    };
    return RUN_TESTS(tests, argc, argv);
}
