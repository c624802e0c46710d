#include "source.h"

const struct node_part node_parts[PART_COUNT] = {
    {"node", QUANTITY(NODE_POWER) | QUANTITY(NODE_ENERGY)},
    {"cpu", QUANTITY(CPU_POWER) | QUANTITY(CPU_ENERGY)},
    {"memory", QUANTITY(MEMORY_POWER) | QUANTITY(MEMORY_ENERGY)},
    {"accelerators", ACCELERATORS},
    {"temperature", TEMPERATURES},
};

const struct energy_source *const energy_sources[SOURCE_COUNT] = {
    &cray_source, &powercap_source, &perf_source, &hwmon_source, &nvml_source, &model_source};
