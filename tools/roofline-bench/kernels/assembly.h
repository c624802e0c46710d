/* What the sets that are written in assembly share. */
#ifndef ROOFLINE_BENCH_ASSEMBLY_H
#define ROOFLINE_BENCH_ASSEMBLY_H

#define QUOTED(text) #text
#define TEXT(macro) QUOTED(macro)

// clang-format off
/* The code finds the array's number in \array. */
#define FOR_EACH_ARRAY(count, code) \
    ".irp array,0,1,2,3,4,5\n" ".if \\array < " #count "\n" code ".endif\n" ".endr\n"

/* The code finds its place within the step in .Loffset. */
#define ALONG_A_STEP(code)                                      \
    ".set .Loffset,0\n"                                         \
    ".rept " TEXT(KERNEL_STEP) "/" TEXT(ACCESS_BYTES) "\n"      \
        code                                                    \
        ".set .Loffset,.Loffset+" TEXT(ACCESS_BYTES) "\n"       \
    ".endr\n"
// clang-format on

/* Sums and products of ones never become subnormal, which would be slow. */
static const double ONES_DP[8] = {1, 1, 1, 1, 1, 1, 1, 1};
static const float ONES_SP[16] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
#define ONES_SCALAR ONES_DP

/* Some dividers finish early on round numbers. */
#define FOUR(value) value, value, value, value
static const double DIVISORS_DP[8] = {FOUR(1.0 / 3), FOUR(1.0 / 3)};
static const float DIVISORS_SP[16] = {FOUR(1.0F / 3), FOUR(1.0F / 3), FOUR(1.0F / 3),
                                      FOUR(1.0F / 3)};
#define DIVISORS_SCALAR DIVISORS_DP

#endif
