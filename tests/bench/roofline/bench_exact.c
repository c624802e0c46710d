/* Code inside an exactly counted region, against the same code outside one. */
#include "timing.h"

#include <roofline/sampling.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline)) static

enum { IN_L1 = 1024, IN_DRAM = 32 << 20, NAIVE_SIDE = 200, BLAS_SIDE = 1000, SORTED = 100000 };

void dgemm_(const char *transpose_a, const char *transpose_b, const int *m, const int *n,
            const int *k, const double *alpha, const double *a, const int *lda, const double *b,
            const int *ldb, const double *beta, double *c, const int *ldc);

static double *x, *y, *z;
/* Read as the program runs, as a real one's sizes are. */
static volatile int in_l1 = IN_L1, in_dram = IN_DRAM, naive_side = NAIVE_SIDE;

KERNEL void triad(int n, double *restrict a, const double *b, const double *c)
{
    for (int i = 0; i < n; i++)
        a[i] = b[i] + 3 * c[i];
}

static void triad_in_l1(void)
{
    triad(in_l1, x, x + IN_L1, x + 2L * IN_L1);
}

static void triad_in_dram(void)
{
    triad(in_dram, x, y, z);
}

static void naive_gemm(void)
{
    long n = naive_side;
    for (long i = 0; i < n; i++) {
        for (long j = 0; j < n; j++) {
            double sum = 0;
            for (long k = 0; k < n; k++)
                sum += y[i * n + k] * z[k * n + j];
            x[i * n + j] = sum;
        }
    }
}

static void blas_gemm(void)
{
    const int n = BLAS_SIDE;
    const double one = 1, zero = 0;
    dgemm_("N", "N", &n, &n, &n, &one, y, &n, z, &n, &zero, x, &n);
}

static void exponentials(void)
{
    for (int i = 0; i < IN_L1; i++)
        x[i] = exp(y[i]);
}

static int by_value(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static void sort(void)
{
    memcpy(x, y, SORTED * sizeof *x);
    qsort(x, SORTED, sizeof *x, by_value);
}

static void many_blocks(void)
{
    __asm__ volatile(".rept 100000\n jmp 1f\n 1:\n .endr");
}

/* The translator can't know that these are taken, and meets each block only as it is reached. */
static void many_branches(void)
{
    __asm__ volatile(".rept 50000\n cmp %%eax, %%eax\n je 1f\n ret\n 1:\n .endr" ::: "cc");
}

static void (*volatile kernel)(void);

static void run_natively(int count)
{
    for (int i = 0; i < count; i++)
        kernel();
}

static void run_counted(int count)
{
    void *sample = roofline_sampling_start(0, 0, 0);
    run_natively(count);
    roofline_sampling_stop(sample, "kernel");
}

static void compare_kernel(const char *name, void (*chosen)(void), int count, double goal)
{
    kernel = chosen;
    print_comparison(name, compare(run_counted, run_natively, count), goal);
}

static void enter_and_leave(int count)
{
    for (int i = 0; i < count; i++)
        run_counted(0);
}

static void read_clock_twice(int count)
{
    for (int i = 0; i < 2 * count; i++)
        seconds_now();
}

int main(void)
{
    x = aligned_alloc(64, 3L * IN_DRAM * sizeof *x);
    setenv("ROOFLINE_COUNTERS", "exact", 1);
    roofline_sampling_init("exact.txt", 0, ROOFLINE_MACHINE);
    if (!x || roofline_sampling_last_error())
        return EXIT_FAILURE;
    y = x + IN_DRAM;
    z = y + IN_DRAM;
    for (long i = 0; i < 3L * IN_DRAM; i++)
        x[i] = drand48();

    print_comparison("exact: an empty region, against two clock reads",
                     compare(enter_and_leave, read_clock_twice, 2000), 0);
    compare_kernel("exact: triad in L1", triad_in_l1, 50000, 1.3);
    compare_kernel("exact: triad in DRAM", triad_in_dram, 1, 1.05);
    compare_kernel("exact: naive gemm", naive_gemm, 2, 1.3);
    compare_kernel("exact: OpenBLAS dgemm", blas_gemm, 1, 1.05);
    compare_kernel("exact: libm exp", exponentials, 2000, 1.6);
    compare_kernel("exact: qsort", sort, 1, 2.5);

    kernel = many_blocks;
    double start = seconds_now();
    run_counted(1);
    printf("exact: a block's first run takes %.2f us\n", 10 * (seconds_now() - start));
    kernel = many_branches;
    start = seconds_now();
    run_counted(1);
    printf("exact: a block that ends in a branch takes %.2f us\n", 20 * (seconds_now() - start));
    print_comparison("exact: an empty region, after 150,000 more blocks",
                     compare(enter_and_leave, read_clock_twice, 2000), 0);
    roofline_sampling_fini();
    return roofline_sampling_last_error() ? EXIT_FAILURE : EXIT_SUCCESS;
}
