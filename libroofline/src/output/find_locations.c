/* Asks hwloc for the locations. It stands apart, since the preload library can't link hwloc. */
#include "locations.h"

#include <errno.h>
#include <hwloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    hwloc_obj_type_t type;
} levels[] = {
    [ROOFLINE_MACHINE] = {"Machine", HWLOC_OBJ_MACHINE},
    [ROOFLINE_NUMA] = {"NUMANode", HWLOC_OBJ_NUMANODE},
    [ROOFLINE_CORE] = {"Core", HWLOC_OBJ_CORE},
};

static bool load_topology(hwloc_topology_t *topology, struct reason *why_not)
{
    if (hwloc_topology_init(topology) != 0)
        return FAIL(why_not, "hwloc can't start: %s", strerror(errno));
#if HWLOC_API_VERSION >= 0x20500
    hwloc_topology_set_flags(*topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
#endif
    if (hwloc_topology_load(*topology) == 0)
        return true;
    reason_set(why_not, "hwloc can't read this machine's topology: %s", strerror(errno));
    hwloc_topology_destroy(*topology);
    return false;
}

/*
 * A node with only memory (HBM, CXL) has the cpuset of the processors near it, so a PU may lie in
 * several nodes. It belongs to the tightest, and among equals to the first, which is its DRAM.
 */
static void assign_pus(struct locations *locations, hwloc_topology_t topology,
                       hwloc_obj_type_t type)
{
    for (int pu = 0; pu < locations->pu_limit; pu++)
        locations->location_of_pu[pu] = -1;
    for (int index = 0; index < locations->count; index++) {
        hwloc_const_cpuset_t pus = hwloc_get_obj_by_type(topology, type, index)->cpuset;
        for (int pu = hwloc_bitmap_first(pus); pu >= 0; pu = hwloc_bitmap_next(pus, pu)) {
            int *owner = &locations->location_of_pu[pu];
            hwloc_obj_t rival = *owner < 0 ? NULL : hwloc_get_obj_by_type(topology, type, *owner);
            if (!rival || hwloc_bitmap_weight(pus) < hwloc_bitmap_weight(rival->cpuset))
                *owner = index;
        }
    }
}

static void describe_machine(struct locations *locations, hwloc_topology_t topology)
{
    const char *model = NULL;
    for (hwloc_obj_t object = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0); object && !model;
         object = object->parent)
        model = hwloc_obj_get_info_by_name(object, "CPUModel");
    locations->cpu_model = model ? strdup(model) : NULL;

    hwloc_cpuset_t binding = hwloc_bitmap_alloc();
    if (binding && hwloc_get_cpubind(topology, binding, HWLOC_CPUBIND_PROCESS) == 0)
        hwloc_bitmap_list_asprintf(&locations->process_cpuset, binding);
    hwloc_bitmap_free(binding);
}

static bool list_locations(struct locations *locations, hwloc_topology_t topology,
                           enum roofline_location level)
{
    hwloc_obj_type_t type = levels[level].type;
    /* Some hypervisors show no cores. */
    if (hwloc_get_nbobjs_by_type(topology, type) <= 0)
        type = HWLOC_OBJ_PU;
    locations->count = hwloc_get_nbobjs_by_type(topology, type);
    locations->pu_limit = hwloc_bitmap_last(hwloc_topology_get_topology_cpuset(topology)) + 1;
    if (locations->count <= 0 || locations->pu_limit <= 0)
        return false;
    locations->totals = calloc((size_t)locations->count, sizeof *locations->totals);
    locations->location_of_pu = calloc((size_t)locations->pu_limit, sizeof(int));
    if (!locations->totals || !locations->location_of_pu)
        return false;
    for (int i = 0; i < locations->count; i++)
        snprintf(locations->totals[i].name, sizeof locations->totals[i].name, "%s:%d",
                 levels[level].name, i);
    assign_pus(locations, topology, type);
    return true;
}

bool locations_open(struct locations *locations, enum roofline_location level,
                    struct reason *why_not)
{
    *locations = (struct locations){0};
    if ((unsigned)level >= sizeof levels / sizeof *levels)
        return FAIL(why_not,
                    "reduction location %d is not ROOFLINE_MACHINE, ROOFLINE_NUMA or ROOFLINE_CORE",
                    (int)level);
    hwloc_topology_t topology;
    if (!load_topology(&topology, why_not))
        return false;
    bool listed = list_locations(locations, topology, level);
    describe_machine(locations, topology);
    hwloc_topology_destroy(topology);
    if (listed)
        return true;
    locations_close(locations);
    return FAIL(why_not, "out of memory, or hwloc shows no processors");
}
