/* Loops whose flops follow from a formula. A comment names each one's line. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

/* The length is unknown to the compiler, and leaves a remainder to any vector loop. */
int length = 1003, steps = 20;
double a[2000], b[2000], c[2][2000], grid[20][2000];

__attribute__((noinline)) static void triad(void)
{
    for (int i = 0; i < length; i++) /* triad */
        a[i] = b[i] + 3 * a[i];
}

static inline void scale(double *values, int count)
{
    for (int i = 0; i < count; i++) /* scale */
        values[i] *= 0.5;
}

__attribute__((noinline)) static void smooth(void)
{
    int count = length;
#pragma omp parallel for
    for (int i = 1; i < count; i++) /* smooth */
        b[i] = 0.5 * (a[i - 1] + a[i + 1]);
}

__attribute__((noinline)) static void by_rows(void)
{
    int rows = steps;
#pragma omp parallel for schedule(dynamic, 4)
    for (int row = 0; row < rows; row++) { /* rows */
        for (int i = 0; i < length; i++)   /* columns */
            grid[row][i] += 2;
    }
}

static inline void lift(double *value)
{
    *value += 3;
}

/* The loop ends in an inlined function, to which gcc ascribes its branch. */
__attribute__((noinline)) static void raise_all(void)
{
    int count = length;
#pragma omp parallel for
    for (int i = 0; i < count; i++) { /* raise_all */
        a[i] *= b[i];
        lift(&b[i]);
    }
}

__attribute__((noinline)) static void decay(void)
{
    for (int i = 0; i < length; i++) /* decay */
        a[i] = exp(a[i] + 1.5);
}

static void *in_thread(void *argument)
{
    double *values = argument;
    for (int i = 0; i < length; i++) /* in_thread */
        values[i] = values[i] * values[i] + 1;
    return NULL;
}

int main(void)
{
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
#endif
    for (int step = 0; step < steps; step++) { /* steps */
        triad();
        scale(a, length);
        smooth();
        scale(b, length);
    }
    decay();
    by_rows();
    raise_all();
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, in_thread, c[i]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("%d %d\n", (int)a[1], (int)c[1][1]);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
