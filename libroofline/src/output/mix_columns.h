/* The figures that the files give of an instruction mix. docs/roofline-files.md defines them. */
#ifndef ROOFLINE_MIX_COLUMNS_H
#define ROOFLINE_MIX_COLUMNS_H

#include "counters/mix.h"

enum mix_column {
    MIX_INSTRUCTIONS,
    MIX_FLOPS,
    MIX_BYTES,
    MIX_STORED_BYTES,
    MIX_LOADS,
    MIX_STORES,
    MIX_VECTOR_FLOPS,
    MIX_DOUBLE_FLOPS,
    MIX_FMA_FLOPS,
    MIX_DIVIDE_FLOPS,
    MIX_LANE_FLOPS,
    MIX_FP_INSTRUCTIONS,
    MIX_ADD_INSTRUCTIONS,
    MIX_DIVIDE_INSTRUCTIONS,
    MIX_SQRT_INSTRUCTIONS,
    MIX_BRANCHES,
    MIX_INDIRECT_BRANCHES,
    MIX_MASKED_INSTRUCTIONS,
    MIX_COLUMN_COUNT,
};

extern const char *const mix_column_names[MIX_COLUMN_COUNT];

void mix_add_to_columns(const struct mix *mix, uint64_t columns[MIX_COLUMN_COUNT]);

#endif
