/*
 * The string instructions, which memcpy and memset use. They move whole lines, and can beat any
 * loop of vectors: by a fifth in Ice Lake's L1. Each line counts as one load or store.
 */
#ifdef __x86_64__
#include "../kernels.h"

enum { LINES_PER_STEP = KERNEL_STEP / 64 };

static void store(char *arrays, size_t length, size_t passes)
{
    for (; passes > 0; passes--) {
        char *to = arrays;
        size_t count = length;
        __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(KERNEL_FILLER) : "memory");
    }
}

static void copy(char *arrays, size_t length, size_t passes)
{
    for (; passes > 0; passes--) {
        char *from = arrays, *to = arrays + length;
        size_t count = length;
        __asm__ volatile("rep movsb" : "+S"(from), "+D"(to), "+c"(count) : : "memory");
    }
}

static const struct kernel kernels[] = {
    {.name = "strings/store",
     .run = store,
     .array_count = 1,
     .work = {LINES_PER_STEP, 0, KERNEL_STEP},
     .roofs = ROOF_BIT(ROOF_STORE),
     .sources = FROM_CACHE | FROM_MEMORY},
    {.name = "strings/copy",
     .run = copy,
     .array_count = 2,
     .work = {2 * LINES_PER_STEP, 0, 2 * KERNEL_STEP},
     .roofs = ROOF_BIT(ROOF_COPY),
     .sources = FROM_CACHE | FROM_MEMORY},
    {0},
};

const struct kernel_set strings_set = {"strings", NULL, kernels, NULL};
#endif
