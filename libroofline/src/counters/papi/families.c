#include "families.h"

#include <string.h>

/* PAPI offers a name without its component to all, which starts those for CUDA and ROCm. */
#define CPU "perf_event:::"

/*
 * Intel's events count instructions, an FMA twice. Those of equal weight share a counter, and are
 * then taken to be the wider, double-precision kind.
 */
#define FP_ARITH CPU "FP_ARITH_INST_RETIRED:"

static const struct family_event ice_lake_flops[] = {
    {FP_ARITH "SCALAR", 1, 8, false},
    {FP_ARITH "128B_PACKED_DOUBLE", 2, 16, false},
    {FP_ARITH "4_FLOPS", 4, 32, false},
    {FP_ARITH "8_FLOPS", 8, 64, false},
    {FP_ARITH "512B_PACKED_SINGLE", 16, 64, false},
    {0},
};

static const struct family_event skylake_flops[] = {
    {FP_ARITH "SCALAR_DOUBLE:SCALAR_SINGLE", 1, 8, false},
    {FP_ARITH "128B_PACKED_DOUBLE", 2, 16, false},
    {FP_ARITH "128B_PACKED_SINGLE:256B_PACKED_DOUBLE", 4, 32, false},
    {FP_ARITH "256B_PACKED_SINGLE:512B_PACKED_DOUBLE", 8, 64, false},
    {FP_ARITH "512B_PACKED_SINGLE", 16, 64, false},
    {0},
};

/* The libpfm of PAPI 7.0.0 has no 4_FLOPS for Ice Lake or Sapphire Rapids, and joins no masks. */
static const struct family_event unjoined_flops[] = {
    {FP_ARITH "SCALAR_DOUBLE", 1, 8, false},
    {FP_ARITH "SCALAR_SINGLE", 1, 4, false},
    {FP_ARITH "128B_PACKED_DOUBLE", 2, 16, false},
    {FP_ARITH "128B_PACKED_SINGLE", 4, 16, false},
    {FP_ARITH "256B_PACKED_DOUBLE", 4, 32, false},
    {FP_ARITH "256B_PACKED_SINGLE", 8, 32, false},
    {FP_ARITH "512B_PACKED_DOUBLE", 8, 64, false},
    {FP_ARITH "512B_PACKED_SINGLE", 16, 64, false},
    {0},
};

static const struct family_event alder_lake_flops[] = {
    {FP_ARITH "SCALAR", 1, 8, false},
    {FP_ARITH "128B_PACKED_DOUBLE", 2, 16, false},
    {FP_ARITH "4_FLOPS", 4, 32, false},
    {FP_ARITH "256B_PACKED_SINGLE", 8, 32, false},
    {0},
};

static const struct family_event broadwell_flops[] = {
    {CPU "FP_ARITH:SCALAR", 1, 8, false},
    {CPU "FP_ARITH:128B_PACKED_DOUBLE", 2, 16, false},
    {CPU "FP_ARITH:128B_PACKED_SINGLE:256B_PACKED_DOUBLE", 4, 32, false},
    {CPU "FP_ARITH:256B_PACKED_SINGLE", 8, 32, false},
    {0},
};

static const struct family_event zen_flops[] = {
    {.name = CPU "RETIRED_SSE_AVX_FLOPS:ANY", .weight = 1},
    {0},
};

/* The first event counts scalar and NEON elements alike, so the last two tell the width. */
static const struct family_event arm_flops[] = {
    {CPU "FP_FIXED_OPS_SPEC", 1, 0, false},
    {CPU "FP_SCALE_OPS_SPEC", 1, 16, true},
    {CPU "VFP_SPEC", 0, 8, false},
    {CPU "ASE_SPEC", 0, 16, false},
    {0},
};

static const struct family_event preset_flops_by_precision[] = {
    {"PAPI_DP_OPS", 1, 8, false},
    {"PAPI_SP_OPS", 1, 4, false},
    {0},
};

static const struct family_event preset_flops[] = {
    {.name = "PAPI_FP_OPS", .weight = 1},
    {0},
};

static const struct family_event intel_accesses[] = {
    {.name = CPU "MEM_INST_RETIRED:ALL_LOADS", .weight = 1},
    {.name = CPU "MEM_INST_RETIRED:ALL_STORES", .weight = 1},
    {0},
};

static const struct family_event broadwell_accesses[] = {
    {.name = CPU "MEM_UOPS_RETIRED:ALL_LOADS", .weight = 1},
    {.name = CPU "MEM_UOPS_RETIRED:ALL_STORES", .weight = 1},
    {0},
};

static const struct family_event zen_accesses[] = {
    {.name = CPU "LS_DISPATCH:LD_DISPATCH", .weight = 1},
    {.name = CPU "LS_DISPATCH:STORE_DISPATCH", .weight = 1},
    /* One operation that loads and stores. */
    {.name = CPU "LS_DISPATCH:LD_ST_DISPATCH", .weight = 2},
    {0},
};

static const struct family_event arm_accesses[] = {
    {.name = CPU "LD_SPEC", .weight = 1},
    {.name = CPU "ST_SPEC", .weight = 1},
    {0},
};

static const struct family_event preset_loads_and_stores[] = {
    {.name = "PAPI_LD_INS", .weight = 1},
    {.name = "PAPI_SR_INS", .weight = 1},
    {0},
};

static const struct family_event preset_accesses[] = {
    {.name = "PAPI_LST_INS", .weight = 1},
    {0},
};

const struct family papi_families[] = {
    {"Intel Ice Lake and later", ice_lake_flops, intel_accesses, false},
    {"Intel Skylake", skylake_flops, intel_accesses, false},
    {"Intel Ice Lake and later, one mask at a time", unjoined_flops, intel_accesses, false},
    {"Intel Alder Lake", alder_lake_flops, intel_accesses, false},
    {"Intel Broadwell", broadwell_flops, broadwell_accesses, false},
    {"AMD Zen 2 to 5", zen_flops, zen_accesses, false},
    {"Arm with SVE", arm_flops, arm_accesses, false},
    {"PAPI presets", preset_flops_by_precision, preset_loads_and_stores, true},
    {"PAPI presets", preset_flops_by_precision, preset_accesses, true},
    {"PAPI presets", preset_flops, preset_loads_and_stores, true},
    {"PAPI presets", preset_flops, preset_accesses, true},
};
const size_t papi_family_count = sizeof papi_families / sizeof *papi_families;

bool family_add_events(const struct family *family, enum quantity quantity, unsigned sve_bits,
                       struct event_list *list, struct reason *why_not)
{
    const struct family_event *known =
        quantity == QUANTITY_FLOPS ? family->flops : family->accesses;
    list->needs_performance_cores |= family->flops == alder_lake_flops;
    for (; known->name; known++) {
        struct event *event = event_list_entry(list, known->name, strlen(known->name), why_not);
        if (!event)
            return false;
        unsigned scale = known->scales_with_sve ? sve_bits / 128 : 1;
        *(quantity == QUANTITY_FLOPS ? &event->flops : &event->accesses) =
            WEIGHT_ONE * known->weight * scale;
        event->operand_bytes = known->operand_bytes * scale;
    }
    return true;
}
