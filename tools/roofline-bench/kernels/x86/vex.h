/* What the sets with three-operand instructions share. */
#ifndef ROOFLINE_BENCH_X86_VEX_H
#define ROOFLINE_BENCH_X86_VEX_H

#include "loops.h"

#define V "v"
#define LEAVE "vzeroupper\n"
#define ADD(form, n) THREE_OPERANDS("vadd", form, n)
#define MUL(form, n) THREE_OPERANDS("vmul", form, n)
#define SPARE_ADD(form) ADD(form, 14)

// clang-format off
#define DIV(form, n) \
    "vdiv" SUFFIX_##form REGISTER_##form(13) "," REGISTER_##form(15) "," REGISTER_##form(n) "\n"
#define SQRT(form, n) \
    "vsqrt" SUFFIX_##form REGISTER_##form(13) "," UPPER_LANES_##form REGISTER_##form(n) "\n"
// clang-format on
#define UPPER_LANES_DP ""
#define UPPER_LANES_SP ""
#define UPPER_LANES_SCALAR "%%xmm13,"

#endif
