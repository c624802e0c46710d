/* FMA on 128-bit vectors, for the roofs of that width. */
#ifdef __x86_64__
#include "vex.h"

#define SET_NAME "fma128"
#define ONLY_FOR_ITS_WIDTH
#define VECTOR "xmm"
#define VECTOR_BYTES 16
#define FMA(form, n) THREE_OPERANDS("vfmadd231", form, n)
#include "../catalogue.h"

const struct kernel_set fma128_set = {SET_NAME, NULL, kernels, &integers_set};
#endif
