/* AVX without FMA: Sandy Bridge and Ivy Bridge. */
#ifdef __x86_64__
#include "vex.h"

#define SET_NAME "avx"
#define VECTOR "ymm"
#define VECTOR_BYTES 32
#include "../catalogue.h"

static bool is_supported(void)
{
    return __builtin_cpu_supports("avx");
}

const struct kernel_set avx_set = {SET_NAME, is_supported, kernels, &sse2_set};
#endif
