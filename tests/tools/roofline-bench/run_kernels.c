/*
 * Runs every kernel that this processor can, for test_kernels.py. It needs nothing but the kernels
 * and the sampler's calls, so that it can be built for another architecture.
 *
 *   run_kernels work TABLE   samples 1 and 3 passes of each, and prints the work that a pass claims
 *   run_kernels effects      prints what each does to its arrays
 */
#include "kernels/kernels.h"

#include <roofline/sampling.h>

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SAMPLED_LENGTH = 2 * KERNEL_STEP, PAGES_PER_ARRAY = 3, MOST_ARRAYS = 6, MOST_SETS = 16 };

static size_t page_size;

/* Pages that are yet to be touched, between two that mustn't be. */
static char *new_pages(size_t size)
{
    char *pages = mmap(NULL, size + 2 * page_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + page_size, size, PROT_READ | PROT_WRITE) != 0)
        abort();
    return pages + page_size;
}

static void sample_work(const struct kernel *kernel)
{
    static _Alignas(64) char arrays[MOST_ARRAYS * SAMPLED_LENGTH];
    for (size_t passes = 1; passes <= 3; passes += 2) {
        void *sample = roofline_sampling_start(0, 0, 0);
        kernel->run(arrays, SAMPLED_LENGTH, passes);
        roofline_sampling_stop(sample, kernel->name);
    }
    struct work work = kernel_pass_work(kernel, SAMPLED_LENGTH);
    printf("%s %.0f %.0f %.0f\n", kernel->name, work.instructions, work.flops, work.bytes);
}

static bool touches_every_page(const struct kernel *kernel)
{
    size_t length = PAGES_PER_ARRAY * page_size, size = kernel->array_count * length;
    char *arrays = new_pages(size);
    kernel->run(arrays, length, 1);
    unsigned char present[MOST_ARRAYS * PAGES_PER_ARRAY];
    bool all = mincore(arrays, size, present) == 0;
    for (size_t page = 0; all && page < size / page_size; page++)
        all = present[page] & 1;
    return all;
}

static uint64_t first_value(size_t array, size_t word)
{
    return (uint64_t)(array + 1) << 32 | word;
}

/* The array that these words came from, 'c' for a constant, or '?'. */
static char origin(const uint64_t *words, size_t count)
{
    size_t array = (words[0] >> 32) - 1;
    bool is_copy = true, is_constant = words[0] != 0;
    for (size_t i = 0; i < count; i++) {
        is_copy &= words[i] == first_value(array, i);
        is_constant &= words[i] == words[0];
    }
    if (is_copy)
        return (char)('0' + array);
    return is_constant ? 'c' : '?';
}

static void show_effects(const struct kernel *kernel)
{
    if (kernel->array_count == 0)
        return;
    size_t length = PAGES_PER_ARRAY * page_size, count = length / sizeof(uint64_t);
    uint64_t *words = (uint64_t *)new_pages(kernel->array_count * length);
    for (size_t array = 0; array < kernel->array_count; array++)
        for (size_t i = 0; i < count; i++)
            words[array * count + i] = first_value(array, i);
    kernel->run((char *)words, length, 2);
    printf("%s %s ", kernel->name, touches_every_page(kernel) ? "everywhere" : "somewhere");
    for (size_t array = 0; array < kernel->array_count; array++)
        putchar(origin(words + array * count, count));
    putchar('\n');
}

static void visit_set(const struct kernel_set *set, void (*visit)(const struct kernel *))
{
    for (const struct kernel *kernel = set->kernels; kernel->name; kernel++)
        visit(kernel);
}

/* Each set comes once, though it may be the rival of several. */
static void visit_all(void (*visit)(const struct kernel *))
{
    const struct kernel_set *visited[MOST_SETS];
    size_t count = 0;
    for (const struct kernel_set *const *first = kernel_sets; *first; first++) {
        if (!kernel_set_runs_here(*first))
            continue;
        for (const struct kernel_set *set = *first; set; set = set->rival) {
            size_t i = 0;
            while (i < count && visited[i] != set)
                i++;
            if (i == count)
                visit_set(visited[count++] = set, visit);
        }
    }
}

int main(int argc, char **argv)
{
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    if (argc == 2 && strcmp(argv[1], "effects") == 0) {
        visit_all(show_effects);
        return EXIT_SUCCESS;
    }
    if (argc != 3)
        return EXIT_FAILURE;
    roofline_sampling_init(argv[2], 0, ROOFLINE_MACHINE);
    /* The first region also counts the dynamic linker's way to stop. */
    roofline_sampling_stop(roofline_sampling_start(0, 0, 0), "first");
    visit_all(sample_work);
    roofline_sampling_fini();
    return EXIT_SUCCESS;
}
