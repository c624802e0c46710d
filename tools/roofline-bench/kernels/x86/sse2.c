/* SSE2, which every x86-64 processor has. */
#ifdef __x86_64__
#include "loops.h"

#define SET_NAME "sse2"
#define VECTOR "xmm"
#define VECTOR_BYTES 16
#define V ""
#define LEAVE ""
#define ADD(form, n) TWO_OPERANDS("add", form, n)
#define MUL(form, n) TWO_OPERANDS("mul", form, n)
#define DIV(form, n) "movaps %%xmm15,%%xmm" #n "\ndiv" SUFFIX_##form "%%xmm13,%%xmm" #n "\n"
#define SQRT(form, n) "sqrt" SUFFIX_##form "%%xmm13,%%xmm" #n "\n"
#include "../catalogue.h"

const struct kernel_set sse2_set = {SET_NAME, NULL, kernels, &integers_set};
#endif
