/* The loops that are timed, in a set for each instruction set. They know nothing of time. */
#ifndef ROOFLINE_BENCH_KERNELS_H
#define ROOFLINE_BENCH_KERNELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// clang-format off
#define ARITHMETIC_ROOFS(X, form) \
    X(ADD##form) X(MUL##form) X(FMA##form) X(MAD##form) X(DIV##form) X(SQRT##form)
#define EACH_ROOF(X) \
    ARITHMETIC_ROOFS(X, ) ARITHMETIC_ROOFS(X, _SP) ARITHMETIC_ROOFS(X, _SCALAR) \
    ARITHMETIC_ROOFS(X, _128) ARITHMETIC_ROOFS(X, _256) ARITHMETIC_ROOFS(X, _512) \
    X(LOAD) X(STORE) X(STORE_NT) X(COPY) X(2LD1ST) \
    X(LOAD_SCALAR) X(STORE_SCALAR) X(LOAD_128) X(STORE_128) \
    X(LOAD_256) X(STORE_256) X(LOAD_512) X(STORE_512)

#define ROOF_ENUMERATOR(name) ROOF_##name,
enum roof { EACH_ROOF(ROOF_ENUMERATOR) ROOF_COUNT };
// clang-format on

#define ROOF_BIT(roof) (UINT64_C(1) << (roof))
_Static_assert(ROOF_COUNT <= 64, "a kernel has a bit for each");

/* Where a kernel's operands are. */
enum source { FROM_REGISTERS = 1, FROM_CACHE = 2, FROM_MEMORY = 4 };

/* Arrays start on a cache line, and their length is a multiple of the step. */
#define KERNEL_STEP 512

/* The bytes of the arrays. Not zeros, which some processors move faster than data. */
#define KERNEL_FILLER 0x3f

/* What does the work, without the loop's own instructions. */
struct work {
    double instructions, flops, bytes;
};

struct kernel {
    /* The set's and its own, as in "avx2/load_x4". */
    const char *name;
    /* Goes `passes` times, at least once, over arrays of `length` bytes that follow each other. */
    void (*run)(char *arrays, size_t length, size_t passes);
    /* In a pass of arithmetic, or in a step along the arrays. */
    struct work work;
    /* None for arithmetic, which takes no notice of `arrays` and `length`. */
    unsigned array_count;
    /* Bits: the roofs that it competes for, and the sources where it may win. */
    uint64_t roofs;
    unsigned sources;
    bool bypasses_caches;
};

struct kernel_set {
    const char *name;
    /* NULL if every processor of the architecture has it. */
    bool (*is_supported)(void);
    /* Ends with a NULL name. */
    const struct kernel *kernels;
    /* Another set that is timed too, as it is narrower or faster on some processors, or NULL. */
    const struct kernel_set *rival;
};

/* This architecture's, best first and ending with NULL. The last runs anywhere. */
extern const struct kernel_set *const kernel_sets[];

bool kernel_set_runs_here(const struct kernel_set *set);
const struct kernel_set *best_kernel_set(void);

/* NULL for an unknown name. Letter case doesn't matter. */
const struct kernel_set *kernel_set_named(const char *name);

/* Whether programs here can use wider vectors than any set does. */
bool processor_has_wider_vectors(void);

/* The length of each array when the kernel is given `size` bytes for all of them. */
size_t kernel_array_length(const struct kernel *kernel, size_t size);

struct work kernel_pass_work(const struct kernel *kernel, size_t length);

/* Takes this many cycles, whatever the processor's width. */
#define CHAIN_CYCLES 50000
void run_dependent_chain(void);

#endif
