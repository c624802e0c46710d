/*
 * traffic_kernel NAME N PASSES [COMPANY]
 *
 * Makes a pass in the region "warm", and then the others in a region with the kernel's name, whose
 * real time it prints. With a company, it keeps in step with another after each pass:
 *
 *   own-data, shared-data   a second thread, in a forced region
 *   partner                 a process whose descriptors 0 and 1 are joined to this one's
 *
 * With "short-regions" in its place, each pass is a call of the region.
 */
#include "kernels.h"

#include <roofline/sampling.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static const struct kernel *kernel;
static bool has_partner, has_thread;
static pthread_barrier_t barrier;

/* It starts on a page. */
static double *ones(size_t count)
{
    double *array = mmap(NULL, count * sizeof *array, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (array == MAP_FAILED)
        abort();
    madvise(array, count * sizeof *array, MADV_HUGEPAGE);
    for (size_t i = 0; i < count; i++)
        array[i] = 1;
    return array;
}

/* Sattolo's shuffle. */
static int32_t *random_cycle(size_t count)
{
    int32_t *indexes = (int32_t *)ones(count);
    unsigned short seed[3] = {1, 2, 3};
    indexes[0] = 0;
    for (size_t i = 1; i < count; i++) {
        size_t other = (size_t)nrand48(seed) % i;
        indexes[i] = indexes[other];
        indexes[other] = (int32_t)i;
    }
    return indexes;
}

static struct data make_data(size_t n)
{
    const size_t widths[] = {
        [VECTORS] = 1, [SQUARES] = n, [PAGES] = 512, [INDEXED_ELEMENTS] = 1, [INDEXED_LINES] = 8};
    size_t count = n * widths[kernel->layout];
    struct data data = {n, ones(count), ones(count), ones(count), NULL};
    if (kernel->layout >= INDEXED_ELEMENTS)
        data.indexes = random_cycle(n);
    /* Each line of `c` points to the next. */
    for (size_t i = 0; kernel->layout == INDEXED_LINES && i < n; i++)
        memcpy(&data.c[8 * i], &(double *){&data.c[8 * (size_t)data.indexes[i]]}, sizeof(double *));
    return data;
}

struct task {
    struct data data;
    long passes;
};

static void *make_passes(void *argument)
{
    const struct task *task = argument;
    for (long pass = 0; pass < task->passes; pass++) {
        kernel->pass(&task->data);
        char token = 0;
        if (has_partner &&
            (write(STDOUT_FILENO, &token, 1) != 1 || read(STDIN_FILENO, &token, 1) != 1))
            abort();
        if (has_thread)
            pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void run_region(const char *name, const struct data data[2], long passes)
{
    struct task tasks[] = {{data[0], passes}, {data[1], passes}};
    pthread_t thread = 0;
    void *sample = roofline_sampling_start(has_thread, 0, 0);
    if (has_thread && pthread_create(&thread, NULL, make_passes, &tasks[1]) != 0)
        abort();
    make_passes(&tasks[0]);
    if (has_thread)
        pthread_join(thread, NULL);
    roofline_sampling_stop(sample, name);
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return EXIT_FAILURE;
    for (kernel = kernels; kernel->name && strcmp(kernel->name, argv[1]) != 0;)
        kernel++;
    if (!kernel->name)
        return EXIT_FAILURE;
    const char *company = argc > 4 ? argv[4] : "";
    has_partner = strcmp(company, "partner") == 0;
    bool has_short_regions = strcmp(company, "short-regions") == 0;
    has_thread = *company && !has_partner && !has_short_regions;
    pthread_barrier_init(&barrier, NULL, 2);
    struct data data[2] = {make_data(strtoul(argv[2], NULL, 10))};
    data[1] = strcmp(company, "own-data") == 0 ? make_data(data->n) : data[0];

    roofline_sampling_init(getenv("TABLE") ? getenv("TABLE") : "table", 0, ROOFLINE_MACHINE);
    run_region("warm", data, 1);
    double start = seconds_now();
    long passes = strtol(argv[3], NULL, 10);
    for (long call = 0; call < (has_short_regions ? passes : 1); call++)
        run_region(kernel->name, data, has_short_regions ? 1 : passes);
    if (!has_partner)
        printf("%.6f\n", seconds_now() - start);
    roofline_sampling_fini();
    return EXIT_SUCCESS;
}
