/* What kinds of instructions a thread has run. */
#ifndef ROOFLINE_MIX_H
#define ROOFLINE_MIX_H

#include "translator/cost.h"

#include <stddef.h>

/* Every member is a uint64_t, or an array of them. */
struct mix {
    uint64_t instructions, branches, indirect_branches;
    /* Those whose elements are counted as they run, so gathers and strings too. */
    uint64_t masked_instructions;
    uint64_t flops[FLOP_KIND_COUNT][PRECISION_COUNT][WIDTH_COUNT];
    /* The instructions that do those flops. */
    uint64_t arithmetic[FLOP_KIND_COUNT];
    /* An element of a gather or a scatter is an access of its own. A whole string is one. */
    uint64_t loads[WIDTH_COUNT], stores[WIDTH_COUNT];
    uint64_t bytes_loaded, bytes_stored;
};

static inline void mix_add_amounts(struct mix *mix, const struct cost *cost, struct amounts amounts,
                                   uint64_t times)
{
    mix->flops[cost->kind][cost->precision][cost->width] += amounts.flops * times;
    mix->bytes_loaded += amounts.bytes_loaded * times;
    mix->bytes_stored += amounts.bytes_stored * times;
}

/* Adds `runs` executions of an instruction. */
static inline void mix_add_runs(struct mix *mix, const struct cost *cost, uint64_t runs)
{
    /* A masked vector is one access, however many of its lanes are active. */
    const struct amounts *lane =
        cost->access_width == WIDTH_SCALAR ? &cost->fixed : &cost->per_element;
    mix->instructions += runs;
    mix->branches += cost->branch != BRANCH_NONE ? runs : 0;
    mix->indirect_branches += cost->branch == BRANCH_INDIRECT ? runs : 0;
    const struct amounts *element = &cost->per_element;
    mix->masked_instructions +=
        element->flops || element->bytes_loaded || element->bytes_stored ? runs : 0;
    mix_add_amounts(mix, cost, cost->fixed, runs);
    mix->arithmetic[cost->kind] += cost->fixed.flops || cost->per_element.flops ? runs : 0;
    mix->loads[cost->access_width] += cost->fixed.bytes_loaded || lane->bytes_loaded ? runs : 0;
    mix->stores[cost->access_width] += cost->fixed.bytes_stored || lane->bytes_stored ? runs : 0;
}

/* Adds the elements that those executions worked on. */
static inline void mix_add_elements(struct mix *mix, const struct cost *cost, uint64_t elements)
{
    mix_add_amounts(mix, cost, cost->per_element, elements);
    if (cost->access_width != WIDTH_SCALAR)
        return;
    mix->loads[WIDTH_SCALAR] += cost->per_element.bytes_loaded ? elements : 0;
    mix->stores[WIDTH_SCALAR] += cost->per_element.bytes_stored ? elements : 0;
}

static inline uint64_t mix_flops(const struct mix *mix)
{
    uint64_t flops = 0;
    for (int kind = 0; kind < FLOP_KIND_COUNT; kind++)
        for (int precision = 0; precision < PRECISION_COUNT; precision++)
            for (int width = 0; width < WIDTH_COUNT; width++)
                flops += mix->flops[kind][precision][width];
    return flops;
}

static inline void mix_subtract(struct mix *mix, const struct mix *earlier)
{
    for (size_t i = 0; i < sizeof *mix / sizeof(uint64_t); i++)
        ((uint64_t *)mix)[i] -= ((const uint64_t *)earlier)[i];
}

#endif
