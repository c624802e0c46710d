/*
 * Every kernel, in terms of one set's instructions. A set defines these, includes this file, and
 * gets the functions and their table, `kernels`.
 *
 *   SET_NAME
 *   VECTOR_BYTES, ACCESS_BYTES      the width of arithmetic, and of one load or store
 *   ADD(form, n), MUL(form, n)      to accumulator n. The form is DP, SP or SCALAR.
 *   FMA(form, n), SPARE_ADD(form)   if there is FMA. No accumulator waits for a spare add.
 *   DIV(form, n), SQRT(form, n)     if there are such instructions. They wait for nothing.
 *   ARITHMETIC_LOOP(form, pair)     a function body: pair(form, m, n) PAIRS_PER_PASS times a pass
 *   LOAD(array, n), STORE(array, n) to and from register n: 0 or 1, or 2, which is never zero
 *   STORE_NT(array, n)              if there are stores that bypass the caches
 *   STREAM_LOOP(arrays, accesses)   a function body: the accesses, at each place along the arrays
 *   ONLY_FOR_ITS_WIDTH              if the set is there only for the roofs of its width
 */
#include "kernels.h"

// clang-format off
#define ADDS(form, m, n)           ADD(form, m) ADD(form, n)
#define MULS(form, m, n)           MUL(form, m) MUL(form, n)
#define DIVS(form, m, n)           DIV(form, m) DIV(form, n)
#define SQRTS(form, m, n)          SQRT(form, m) SQRT(form, n)
#define MUL_ADD(form, m, n)        MUL(form, m) ADD(form, n)
#define FMAS(form, m, n)           FMA(form, m) FMA(form, n)
#define TWO_FMAS_ADD(form, m, n)   FMA(form, m) FMA(form, n) SPARE_ADD(form)
#define FMA_ADD_TWICE(form, m, n)  FMA(form, m) SPARE_ADD(form) FMA(form, n) SPARE_ADD(form)

/*
 * X(name, form, own roof, instructions and flops for a pair of accumulators, code). Some processors
 * have adders beside their FMA units: one for two (Golden Cove) or one for each (Zen).
 */
#ifdef FMA
#define MIXED_KERNELS(X, form)                  \
    X(fma,      form, FMA, 2, 4, FMAS)          \
    X(fma2_add, form, MAD, 3, 5, TWO_FMAS_ADD)  \
    X(fma_add,  form, MAD, 4, 6, FMA_ADD_TWICE)
#else
#define MIXED_KERNELS(X, form)                  \
    X(mul_add,  form, MAD, 2, 2, MUL_ADD)
#endif
#ifdef DIV
#define DIVIDER_KERNELS(X, form)                \
    X(div,      form, DIV, 2, 2, DIVS)          \
    X(sqrt,     form, SQRT, 2, 2, SQRTS)
#else
#define DIVIDER_KERNELS(X, form)
#endif
#define KERNELS_OF_FORM(X, form)                \
    X(add,      form, ADD, 2, 2, ADDS)          \
    X(mul,      form, MUL, 2, 2, MULS)          \
    MIXED_KERNELS(X, form)                      \
    DIVIDER_KERNELS(X, form)
#if !defined ONLY_FOR_ITS_WIDTH
#define ARITHMETIC_KERNELS(X) \
    KERNELS_OF_FORM(X, DP) KERNELS_OF_FORM(X, SP) KERNELS_OF_FORM(X, SCALAR)
#elif defined ADD
#define ARITHMETIC_KERNELS(X) KERNELS_OF_FORM(X, DP)
#else
#define ARITHMETIC_KERNELS(X)
#endif

#define FILL(a)           STORE(a, 2)
#define COPY(a, b)        LOAD(a, 0) STORE(b, 0)
#define COPY_NT(a, b)     LOAD(a, 0) STORE_NT(b, 0)
#define TRIAD(a, b, c)    LOAD(a, 0) LOAD(b, 1) STORE(c, 0)
#define TRIAD_NT(a, b, c) LOAD(a, 0) LOAD(b, 1) STORE_NT(c, 0)

/*
 * X(name, roof, sources, arrays, accesses, code). A roof stands for every loop with its mix of loads
 * and stores, so those that store in place (update, axpy) or past the caches compete too: they fetch
 * no line only to overwrite it. Several streams at once keep more of memory's requests in flight.
 */
#define ANYWHERE (FROM_CACHE | FROM_MEMORY)
#ifdef ONLY_FOR_ITS_WIDTH
#define CACHED_KERNELS(X)                                                                          \
    X(load,        LOAD,     FROM_CACHE,  1, 1, LOAD(0, 0))                                        \
    X(store,       STORE,    FROM_CACHE,  1, 1, FILL(0))
#else
#define CACHED_KERNELS(X)                                                                          \
    X(load,        LOAD,     ANYWHERE,    1, 1, LOAD(0, 0))                                        \
    X(load_x2,     LOAD,     FROM_MEMORY, 2, 2, LOAD(0, 0) LOAD(1, 1))                             \
    X(load_x4,     LOAD,     ANYWHERE,    4, 4, LOAD(0, 0) LOAD(1, 1) LOAD(2, 0) LOAD(3, 1))       \
    X(store,       STORE,    ANYWHERE,    1, 1, FILL(0))                                           \
    X(store_x4,    STORE,    FROM_MEMORY, 4, 4, FILL(0) FILL(1) FILL(2) FILL(3))                   \
    X(copy,        COPY,     ANYWHERE,    2, 2, COPY(0, 1))                                        \
    X(update,      COPY,     ANYWHERE,    1, 2, COPY(0, 0))                                        \
    X(update_x4,   COPY,     FROM_MEMORY, 4, 8, COPY(0, 0) COPY(1, 1) COPY(2, 2) COPY(3, 3))       \
    X(triad,       2LD1ST,   ANYWHERE,    3, 3, TRIAD(0, 1, 2))                                    \
    X(axpy,        2LD1ST,   ANYWHERE,    2, 3, TRIAD(0, 1, 1))                                    \
    X(axpy_x2,     2LD1ST,   FROM_MEMORY, 4, 6, TRIAD(0, 1, 1) TRIAD(2, 3, 3))
#endif
#if defined STORE_NT && !defined ONLY_FOR_ITS_WIDTH
#define BYPASSING_KERNELS(X)                                                                       \
    X(store_nt,    STORE_NT, ANYWHERE,    1, 1, STORE_NT(0, 2))                                    \
    X(copy_nt,     COPY,     FROM_MEMORY, 2, 2, COPY_NT(0, 1))                                     \
    X(triad_nt,    2LD1ST,   FROM_MEMORY, 3, 3, TRIAD_NT(0, 1, 2))                                 \
    X(triad_nt_x2, 2LD1ST,   FROM_MEMORY, 6, 6, TRIAD_NT(0, 1, 2) TRIAD_NT(3, 4, 5))
#else
#define BYPASSING_KERNELS(X)
#endif

#define LANES_DP (VECTOR_BYTES / 8.0)
#define LANES_SP (VECTOR_BYTES / 4.0)
#define LANES_SCALAR 1.0
#define LABEL_DP ""
#define LABEL_SP "_sp"
#define LABEL_SCALAR "_scalar"

#define AT_WIDTH(roof) ROOF_BIT(                                                                   \
    VECTOR_BYTES == 64 ? ROOF_##roof##_512 : VECTOR_BYTES == 32 ? ROOF_##roof##_256 :              \
    VECTOR_BYTES == 16 ? ROOF_##roof##_128 : ROOF_##roof##_SCALAR)
#define ROOFS_DP(roof) (ROOF_BIT(ROOF_##roof) | AT_WIDTH(roof))
#define ROOFS_SP(roof) ROOF_BIT(ROOF_##roof##_SP)
#define ROOFS_SCALAR(roof) ROOF_BIT(ROOF_##roof##_SCALAR)
#define STREAM_ROOFS(roof) \
    (ROOF_BIT(roof) | ((roof) == ROOF_LOAD ? AT_WIDTH(LOAD) : (roof) == ROOF_STORE ? AT_WIDTH(STORE) : 0))

#define ARITHMETIC_FUNCTION(label, form, roof, instructions, flops, pair)                          \
    static void label##_##form(char *arrays, size_t length, size_t passes)                         \
    {                                                                                              \
        (void)arrays;                                                                              \
        (void)length;                                                                              \
        ARITHMETIC_LOOP(form, pair);                                                               \
    }
#define ARITHMETIC_ENTRY(label, form, roof, instructions, flops, pair)                             \
    {.name = SET_NAME "/" #label LABEL_##form,                                                     \
     .run = label##_##form,                                                                        \
     .work = {(instructions) * PAIRS_PER_PASS, LANES_##form * (flops) * PAIRS_PER_PASS, 0},        \
     .roofs = ROOFS_##form(roof) | (ROOF_##roof < ROOF_DIV ? ROOFS_##form(MAD) : 0),               \
     .sources = FROM_REGISTERS},

#define STREAM_FUNCTION(label, roof, where, count, accesses, code)                                 \
    static void label(char *arrays, size_t length, size_t passes)                                  \
    {                                                                                              \
        STREAM_LOOP(count, code);                                                                  \
    }
#define STREAM_ENTRY(label, roof, where, count, accesses, bypassing)                               \
    {.name = SET_NAME "/" #label,                                                                  \
     .run = (label),                                                                               \
     .array_count = (count),                                                                       \
     .work = {(double)(accesses) * KERNEL_STEP / ACCESS_BYTES, 0, (accesses) * KERNEL_STEP},       \
     .roofs = STREAM_ROOFS(roof),                                                                  \
     .sources = (where),                                                                           \
     .bypasses_caches = (bypassing)},
#define CACHED_ENTRY(label, roof, where, count, accesses, code) \
    STREAM_ENTRY(label, ROOF_##roof, where, count, accesses, false)
#define BYPASSING_ENTRY(label, roof, where, count, accesses, code) \
    STREAM_ENTRY(label, ROOF_##roof, where, count, accesses, true)

ARITHMETIC_KERNELS(ARITHMETIC_FUNCTION)
CACHED_KERNELS(STREAM_FUNCTION)
BYPASSING_KERNELS(STREAM_FUNCTION)

static const struct kernel kernels[] = {
    ARITHMETIC_KERNELS(ARITHMETIC_ENTRY)
    CACHED_KERNELS(CACHED_ENTRY)
    BYPASSING_KERNELS(BYPASSING_ENTRY)
    {0}
};
// clang-format on
