/*
 * The loops of the x86 sets. Each is one piece of assembly, so that no compiler or flag changes
 * what is timed. A set defines VECTOR (its registers' prefix), V ("v" for the VEX and EVEX
 * mnemonics) and LEAVE (what ends a kernel).
 */
#ifndef ROOFLINE_BENCH_X86_LOOPS_H
#define ROOFLINE_BENCH_X86_LOOPS_H

#include "../assembly.h"

extern const struct kernel_set sse2_set, fma128_set, integers_set, strings_set;

// clang-format off
#define ACCESS_BYTES VECTOR_BYTES

#define REGISTER_DP(n) "%%" VECTOR #n
#define REGISTER_SP(n) "%%" VECTOR #n
#define REGISTER_SCALAR(n) "%%xmm" #n
#define SUFFIX_DP "pd "
#define SUFFIX_SP "ps "
#define SUFFIX_SCALAR "sd "

/* Register 15 holds ones, and 13 divisors. With three operands, adds and multiplies wait for nothing. */
#define TWO_OPERANDS(mnemonic, form, n) \
    mnemonic SUFFIX_##form REGISTER_##form(15) "," REGISTER_##form(n) "\n"
#define THREE_OPERANDS(mnemonic, form, n) \
    mnemonic SUFFIX_##form REGISTER_##form(15) "," REGISTER_##form(15) "," REGISTER_##form(n) "\n"

#define VECTOR_REGISTERS                                                                           \
    "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",       \
    "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"

/* Twelve chains fill two pipes with a latency of up to six cycles. */
#define PAIRS_PER_PASS (3 * 6)
#define ARITHMETIC_LOOP(form, pair)                                                                \
    __asm__ volatile(                                                                              \
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,15\n"                                                    \
            V "movups %[ones],%%" VECTOR "\\n\n"                                                   \
        ".endr\n"                                                                                  \
        V "movups %[divisors],%%" VECTOR "13\n"                                                    \
        ".p2align 6\n"                                                                             \
        "1:\n"                                                                                     \
        ".rept 3\n"                                                                                \
            pair(form, 0, 1) pair(form, 2, 3) pair(form, 4, 5)                                     \
            pair(form, 6, 7) pair(form, 8, 9) pair(form, 10, 11)                                   \
        ".endr\n"                                                                                  \
        "dec %[passes]\n"                                                                          \
        "jnz 1b\n"                                                                                 \
        LEAVE                                                                                      \
        : [passes] "+r"(passes)                                                                    \
        : [ones] "m"(ONES_##form), [divisors] "m"(DIVISORS_##form)                                 \
        : "cc", VECTOR_REGISTERS)

/* Array 0 is at r10, and so on. An index register would cost Intel's stores a port. */
#define PLACE(array) ".Loffset(%%r1" #array ")"
#define LOAD(array, n) V "movaps " PLACE(array) "," REGISTER_DP(n) "\n"
#define STORE(array, n) V "movaps " REGISTER_DP(n) "," PLACE(array) "\n"
#define STORE_NT(array, n) V "movntps " REGISTER_DP(n) "," PLACE(array) "\n"

/* The fence makes a kernel wait for its non-temporal stores. */
#define STREAM_LOOP(count, accesses)                                                               \
    __asm__ volatile(                                                                              \
        V "movups %[ones]," REGISTER_DP(2) "\n"                                                    \
        ".p2align 6\n"                                                                             \
        "1:\n"                                                                                     \
        "mov %[arrays],%%rax\n"                                                                    \
        FOR_EACH_ARRAY(count, "mov %%rax,%%r1\\array\n" "add %[length],%%rax\n")                   \
        "lea (%[arrays],%[length]),%%rax\n"                                                        \
        ".p2align 5\n"                                                                             \
        "2:\n"                                                                                     \
        ALONG_A_STEP(accesses)                                                                     \
        FOR_EACH_ARRAY(count, "add $" TEXT(KERNEL_STEP) ",%%r1\\array\n")                          \
        "cmp %%rax,%%r10\n"                                                                        \
        "jb 2b\n"                                                                                  \
        "dec %[passes]\n"                                                                          \
        "jnz 1b\n"                                                                                 \
        "sfence\n"                                                                                 \
        LEAVE                                                                                      \
        : [passes] "+&r"(passes)                                                                   \
        : [arrays] "r"(arrays), [length] "r"(length), [ones] "m"(ONES_DP)                          \
        : "cc", "memory", "rax", "r10", "r11", "r12", "r13", "r14", "r15", VECTOR_REGISTERS)
// clang-format on

#endif
