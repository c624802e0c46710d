/* AVX2 with FMA. Of the two, floating-point code needs only FMA. */
#ifdef __x86_64__
#include "vex.h"

#define SET_NAME "avx2"
#define VECTOR "ymm"
#define VECTOR_BYTES 32
#define FMA(form, n) THREE_OPERANDS("vfmadd231", form, n)
#include "../catalogue.h"

static bool is_supported(void)
{
    return __builtin_cpu_supports("avx") && __builtin_cpu_supports("fma");
}

const struct kernel_set avx2_set = {SET_NAME, is_supported, kernels, &fma128_set};
#endif
