/* NEON. Each loop is one piece of assembly, so that no compiler or flag changes what is timed. */
#ifdef __aarch64__
#include "../assembly.h"

// clang-format off
#define SET_NAME "neon"
#define VECTOR_BYTES 16
#define ACCESS_BYTES 32

#define REGISTER_DP(n) "v" #n ".2d"
#define REGISTER_SP(n) "v" #n ".4s"
#define REGISTER_SCALAR(n) "d" #n

/* Register 31 holds ones, and 29 divisors. Adds and multiplies wait for nothing. */
#define OPERANDS(form, n) REGISTER_##form(n) "," REGISTER_##form(31) "," REGISTER_##form(31)
#define ADD(form, n) "fadd " OPERANDS(form, n) "\n"
#define MUL(form, n) "fmul " OPERANDS(form, n) "\n"
#define DIV(form, n) "fdiv " REGISTER_##form(n) "," REGISTER_##form(31) "," REGISTER_##form(29) "\n"
#define SQRT(form, n) "fsqrt " REGISTER_##form(n) "," REGISTER_##form(29) "\n"
#define SPARE_ADD(form) ADD(form, 30)
#define FMA(form, n) FMA_##form(n)
#define FMA_DP(n) "fmla " OPERANDS(DP, n) "\n"
#define FMA_SP(n) "fmla " OPERANDS(SP, n) "\n"
#define FMA_SCALAR(n) "fmadd " OPERANDS(SCALAR, n) "," REGISTER_SCALAR(n) "\n"

/* Twenty-four chains fill four pipes with a latency of four cycles, or A64FX's two with nine. */
#define PAIRS_PER_PASS (2 * 12)
#define ARITHMETIC_LOOP(form, pair)                                                                \
    __asm__ volatile(                                                                              \
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,31\n"                \
            "ldr q\\n,%[ones]\n"                                                                   \
        ".endr\n"                                                                                  \
        "ldr q29,%[divisors]\n"                                                                    \
        ".p2align 6\n"                                                                             \
        "1:\n"                                                                                     \
        ".rept 2\n"                                                                                \
            pair(form, 0, 1) pair(form, 2, 3) pair(form, 4, 5) pair(form, 6, 7)                    \
            pair(form, 8, 9) pair(form, 10, 11) pair(form, 12, 13) pair(form, 14, 15)              \
            pair(form, 16, 17) pair(form, 18, 19) pair(form, 20, 21) pair(form, 22, 23)            \
        ".endr\n"                                                                                  \
        "subs %[passes],%[passes],#1\n"                                                            \
        "b.ne 1b\n"                                                                                \
        : [passes] "+&r"(passes)                                                                   \
        : [ones] "Q"(ONES_##form), [divisors] "Q"(DIVISORS_##form)                                 \
        : "cc", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v12",   \
          "v13", "v14", "v15", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v29", "v30", \
          "v31")

/* Array 0 is at x10, and so on. Register n stands for the pair qn and q2n. */
#define ACCESS(mnemonic, array, n) mnemonic " q" #n ",q2" #n ",[x1" #array ",#.Loffset]\n"
#define LOAD(array, n) ACCESS("ldp", array, n)
#define STORE(array, n) ACCESS("stp", array, n)
#define STORE_NT(array, n) ACCESS("stnp", array, n)

#define STREAM_LOOP(count, accesses)                                                               \
    __asm__ volatile(                                                                              \
        "ldr q2,%[ones]\n"                                                                         \
        "ldr q22,%[ones]\n"                                                                        \
        ".p2align 6\n"                                                                             \
        "1:\n"                                                                                     \
        "mov x9,%[arrays]\n"                                                                       \
        FOR_EACH_ARRAY(count, "mov x1\\array,x9\n" "add x9,x9,%[length]\n")                        \
        "add x9,%[arrays],%[length]\n"                                                             \
        ".p2align 4\n"                                                                             \
        "2:\n"                                                                                     \
        ALONG_A_STEP(accesses)                                                                     \
        FOR_EACH_ARRAY(count, "add x1\\array,x1\\array,#" TEXT(KERNEL_STEP) "\n")                  \
        "cmp x10,x9\n"                                                                             \
        "b.lo 2b\n"                                                                                \
        "subs %[passes],%[passes],#1\n"                                                            \
        "b.ne 1b\n"                                                                                \
        : [passes] "+&r"(passes)                                                                   \
        : [arrays] "r"(arrays), [length] "r"(length), [ones] "Q"(ONES_DP)                          \
        : "cc", "memory", "x9", "x10", "x11", "x12", "x13", "x14", "x15", "v0", "v1", "v2", "v20", \
          "v21", "v22")
// clang-format on

#include "../catalogue.h"

const struct kernel_set neon_set = {SET_NAME, NULL, kernels, NULL};
#endif
