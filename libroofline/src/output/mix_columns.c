#include "mix_columns.h"

const char *const mix_column_names[MIX_COLUMN_COUNT] = {
    [MIX_INSTRUCTIONS] = "instructions",
    [MIX_FLOPS] = "flops",
    [MIX_BYTES] = "bytes",
    [MIX_STORED_BYTES] = "stored_bytes",
    [MIX_LOADS] = "loads",
    [MIX_STORES] = "stores",
    [MIX_VECTOR_FLOPS] = "vector_flops",
    [MIX_DOUBLE_FLOPS] = "double_flops",
    [MIX_FMA_FLOPS] = "fma_flops",
    [MIX_DIVIDE_FLOPS] = "divide_flops",
    [MIX_LANE_FLOPS] = "lane_flops",
    [MIX_FP_INSTRUCTIONS] = "fp_instructions",
    [MIX_ADD_INSTRUCTIONS] = "add_instructions",
    [MIX_DIVIDE_INSTRUCTIONS] = "divide_instructions",
    [MIX_SQRT_INSTRUCTIONS] = "sqrt_instructions",
    [MIX_BRANCHES] = "branches",
    [MIX_INDIRECT_BRANCHES] = "indirect_branches",
    [MIX_MASKED_INSTRUCTIONS] = "masked_instructions",
};

static uint64_t lanes_of(enum precision precision, enum width width)
{
    static const unsigned vector_bits[] = {[WIDTH_128] = 128, [WIDTH_256] = 256, [WIDTH_512] = 512};
    static const unsigned element_bits[] = {
        [PRECISION_HALF] = 16, [PRECISION_SINGLE] = 32, [PRECISION_DOUBLE] = 64};
    return width == WIDTH_SCALAR ? 1 : vector_bits[width] / element_bits[precision];
}

static void add_flops(const struct mix *mix, enum flop_kind kind, uint64_t columns[])
{
    for (enum precision precision = 0; precision < PRECISION_COUNT; precision++) {
        for (enum width width = 0; width < WIDTH_COUNT; width++) {
            uint64_t flops = mix->flops[kind][precision][width];
            if (flops == 0)
                continue;
            columns[MIX_FLOPS] += flops;
            columns[MIX_VECTOR_FLOPS] += width != WIDTH_SCALAR ? flops : 0;
            columns[MIX_DOUBLE_FLOPS] += precision == PRECISION_DOUBLE ? flops : 0;
            columns[MIX_FMA_FLOPS] += kind == FLOP_FMA ? flops : 0;
            columns[MIX_DIVIDE_FLOPS] += kind == FLOP_DIVIDE || kind == FLOP_SQRT ? flops : 0;
            columns[MIX_LANE_FLOPS] += flops * lanes_of(precision, width);
        }
    }
    columns[MIX_FP_INSTRUCTIONS] += mix->arithmetic[kind];
}

void mix_add_to_columns(const struct mix *mix, uint64_t columns[MIX_COLUMN_COUNT])
{
    columns[MIX_INSTRUCTIONS] += mix->instructions;
    columns[MIX_BRANCHES] += mix->branches;
    columns[MIX_INDIRECT_BRANCHES] += mix->indirect_branches;
    columns[MIX_MASKED_INSTRUCTIONS] += mix->masked_instructions;
    columns[MIX_BYTES] += mix->bytes_loaded + mix->bytes_stored;
    columns[MIX_STORED_BYTES] += mix->bytes_stored;
    for (enum width width = 0; width < WIDTH_COUNT; width++) {
        columns[MIX_LOADS] += mix->loads[width];
        columns[MIX_STORES] += mix->stores[width];
    }
    for (enum flop_kind kind = 0; kind < FLOP_KIND_COUNT; kind++)
        add_flops(mix, kind, columns);
    columns[MIX_ADD_INSTRUCTIONS] += mix->arithmetic[FLOP_ADD];
    columns[MIX_DIVIDE_INSTRUCTIONS] += mix->arithmetic[FLOP_DIVIDE];
    columns[MIX_SQRT_INSTRUCTIONS] += mix->arithmetic[FLOP_SQRT];
}
