/*
 * Samples five kernels that lie in different parts of the roofline chart.
 *
 *   kernels [TABLE]
 *   roofline-run --two-pass -o kernels.html -- kernels
 *
 * The flops and bytes passed to start are used where there are no counters.
 */
#include <roofline/sampling.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifdef _OPENMP
#include <omp.h>
#else
#pragma GCC diagnostic ignored "-Wunknown-pragmas"
#define omp_get_thread_num() 0
#define omp_get_num_threads() 1
#endif

enum {
    REPEATS = 5,
    HUGE_PAGE = 2 << 20,
    /* The vectors, the grid and the sparse matrix overflow most caches. */
    SIDE = 4200,
    LENGTH = SIDE * SIDE,
    PER_ROW = 18,
    ROWS = LENGTH / PER_ROW,
    /* The dense matrices don't. A tile of the product fits in the registers. */
    ORDER = 768,
    TILE_ROWS = 6,
#ifdef __AVX512F__
    TILE_COLUMNS = 32,
#else
    TILE_COLUMNS = 8,
#endif
};

/* A forced region around a parallel loop: the numbers are the team's total. */
static void triad(double *a, const double *b, const double *c, double scale)
{
    void *sample = roofline_sampling_start(1, 2L * LENGTH, 24L * LENGTH);
#pragma omp parallel for
    for (long i = 0; i < LENGTH; i++)
        a[i] = b[i] + scale * c[i];
    roofline_sampling_stop(sample, "triad");
}

/* A region inside a parallel region: each thread gives its own share. */
static void stencil(double *next, const double *grid)
{
#pragma omp parallel
    {
        long first_row = 1 + (SIDE - 2L) * omp_get_thread_num() / omp_get_num_threads();
        long end_row = 1 + (SIDE - 2L) * (omp_get_thread_num() + 1) / omp_get_num_threads();
        long points = (end_row - first_row) * (SIDE - 2);
        void *sample = roofline_sampling_start(0, 4 * points, 40 * points);
        for (long row = first_row; row < end_row; row++)
            for (long i = row * SIDE + 1; i < (row + 1) * SIDE - 1; i++)
                next[i] = 0.25 * (grid[i - 1] + grid[i + 1] + grid[i - SIDE] + grid[i + SIDE]);
        roofline_sampling_stop(sample, "stencil");
    }
}

static void sparse_product(double *y, const double *values, const int *columns, const double *x)
{
    void *sample = roofline_sampling_start(1, 2L * LENGTH, 20L * LENGTH + 8L * ROWS);
#pragma omp parallel for
    for (long row = 0; row < ROWS; row++) {
        double sum = 0;
        for (long i = row * PER_ROW; i < (row + 1) * PER_ROW; i++)
            sum += values[i] * x[columns[i]];
        y[row] = sum;
    }
    roofline_sampling_stop(sample, "sparse matrix-vector");
}

/* Each multiplication loads both of its operands, and each addition waits for the last. */
static void naive_gemm(double *c, const double *a, const double *b)
{
    long steps = (long)ORDER * ORDER * ORDER;
    void *sample = roofline_sampling_start(1, 2 * steps, 16 * steps + 8L * ORDER * ORDER);
#pragma omp parallel for
    for (long ij = 0; ij < (long)ORDER * ORDER; ij++) {
        long i = ij / ORDER, j = ij % ORDER;
        double sum = 0;
        for (long k = 0; k < ORDER; k++)
            sum += a[i * ORDER + k] * b[k * ORDER + j];
        c[ij] = sum;
    }
    roofline_sampling_stop(sample, "naive gemm");
}

static void multiply_tile(double *c, const double *a, const double *panel)
{
    double sums[TILE_ROWS][TILE_COLUMNS] = {0};
    for (long k = 0; k < ORDER; k++)
        for (long i = 0; i < TILE_ROWS; i++)
#pragma omp simd
            for (long j = 0; j < TILE_COLUMNS; j++)
                sums[i][j] += a[i * ORDER + k] * panel[k * TILE_COLUMNS + j];
    for (long i = 0; i < TILE_ROWS; i++)
        for (long j = 0; j < TILE_COLUMNS; j++)
            c[i * ORDER + j] = sums[i][j];
}

/* The same flops, but what is loaded serves a whole row or column of a tile. */
static void blocked_gemm(double *c, const double *a, const double *b)
{
    long steps = (long)ORDER * ORDER * ORDER;
    long moves = steps / TILE_ROWS + steps / TILE_COLUMNS + 3L * ORDER * ORDER;
    void *sample = roofline_sampling_start(1, 2 * steps, 8 * moves);
#pragma omp parallel for
    for (long column = 0; column < ORDER; column += TILE_COLUMNS) {
        _Alignas(64) double panel[ORDER * TILE_COLUMNS];
        for (long k = 0; k < ORDER; k++)
            for (long j = 0; j < TILE_COLUMNS; j++)
                panel[k * TILE_COLUMNS + j] = b[k * ORDER + column + j];
        for (long row = 0; row < ORDER; row += TILE_ROWS)
            multiply_tile(c + row * ORDER + column, a + row * ORDER, panel);
    }
    roofline_sampling_stop(sample, "blocked gemm");
}

/* Gives the sum of one element of each result. */
static double run_kernels(double *a, double *b, double *c, int *columns)
{
#pragma omp parallel for
    for (long i = 0; i < LENGTH; i++) {
        a[i] = b[i] = c[i] = 1;
        columns[i] = (int)(i * 104729 % ROWS);
    }
    double result = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        triad(a, b, c, 2);
        result += a[0];
        stencil(a, b);
        result += a[SIDE + 1];
        sparse_product(a, b, columns, c);
        result += a[0];
        blocked_gemm(a, b, c);
        result += a[0];
    }
    naive_gemm(a, b, c);
    return result / REPEATS + a[0];
}

/* With small pages, the TLB would hold the streams well below their roof on some processors. */
static void *allocate(size_t size)
{
    size += -size % HUGE_PAGE;
    void *memory = aligned_alloc(HUGE_PAGE, size);
    if (memory)
        madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

int main(int argc, char **argv)
{
    double *a = allocate(3 * sizeof(double) * LENGTH);
    int *columns = allocate(sizeof(int) * LENGTH);
    double result = 0;
    if (a && columns) {
        roofline_sampling_init(argc > 1 ? argv[1] : NULL, 0, ROOFLINE_CORE);
        result = run_kernels(a, a + LENGTH, a + 2L * LENGTH, columns);
        roofline_sampling_fini();
    }
    free(a);
    free(columns);
    if (result != 3 + 1 + PER_ROW + 2 * ORDER) {
        fputs("kernels: there is too little memory, or a result is wrong\n", stderr);
        return EXIT_FAILURE;
    }
    return roofline_sampling_last_error() ? EXIT_FAILURE : EXIT_SUCCESS;
}
