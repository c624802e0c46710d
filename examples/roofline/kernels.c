/*
 * Samples three kernels, one in each kind of region.
 *
 *   kernels [TABLE]
 *
 * The flops and bytes passed to start are used where there are no counters.
 */
#include <roofline/sampling.h>

#include <stdio.h>
#include <stdlib.h>

#ifdef _OPENMP
#include <omp.h>
#else
#pragma GCC diagnostic ignored "-Wunknown-pragmas"
#define omp_get_thread_num() 0
#define omp_get_num_threads() 1
#endif

enum { SIDE = 2048, LENGTH = SIDE * SIDE };

/* A sequential region: the numbers are its total. */
static double dot(const double *x, const double *y)
{
    double sum = 0;
    void *sample = roofline_sampling_start(0, 2L * LENGTH, 16L * LENGTH);
    for (long i = 0; i < LENGTH; i++)
        sum += x[i] * y[i];
    roofline_sampling_stop(sample, "dot");
    return sum;
}

/* A forced region around a parallel loop: the total is spread over the team. */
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

int main(int argc, char **argv)
{
    double *a = malloc(3 * sizeof(double) * LENGTH);
    if (!a)
        return EXIT_FAILURE;
    double *b = a + LENGTH, *c = b + LENGTH;
#pragma omp parallel for
    for (long i = 0; i < LENGTH; i++)
        a[i] = b[i] = c[i] = 1;

    roofline_sampling_init(argc > 1 ? argv[1] : NULL, 0, ROOFLINE_CORE);
    triad(a, b, c, 2);
    stencil(b, a);
    double result = dot(b, c);
    roofline_sampling_fini();

    fprintf(stderr, "kernels: the result is %.0f\n", result);
    free(a);
    return roofline_sampling_last_error() ? EXIT_FAILURE : EXIT_SUCCESS;
}
