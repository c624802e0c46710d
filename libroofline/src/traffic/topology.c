#include "topology.h"

#include <hwloc.h>

/* For a cache whose ways hwloc doesn't know, or which is fully associative. */
enum { USUAL_WAYS = 16 };

static hwloc_obj_t first_usable_pu(hwloc_topology_t topology)
{
    hwloc_obj_t pu = NULL;
    hwloc_cpuset_t bound = hwloc_bitmap_alloc();
    if (bound && hwloc_get_cpubind(topology, bound, HWLOC_CPUBIND_PROCESS) == 0)
        pu = hwloc_get_obj_inside_cpuset_by_type(topology, bound, HWLOC_OBJ_PU, 0);
    hwloc_bitmap_free(bound);
    return pu ? pu : hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0);
}

static void describe_caches(struct text *text, hwloc_topology_t topology)
{
    static const hwloc_obj_type_t types[] = {HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L2CACHE,
                                             HWLOC_OBJ_L3CACHE};
    hwloc_obj_t pu = first_usable_pu(topology);
    for (size_t i = 0; pu && i < sizeof types / sizeof *types; i++) {
        hwloc_obj_t cache = hwloc_get_ancestor_obj_by_type(topology, types[i], pu);
        if (!cache || cache->attr->cache.size == 0)
            return;
        int ways = cache->attr->cache.associativity;
        text_printf(text, "%s%llu/%d", i > 0 ? "," : "",
                    (unsigned long long)cache->attr->cache.size, ways > 0 ? ways : USUAL_WAYS);
    }
}

static void describe_sharing(struct text *text, hwloc_topology_t topology)
{
    int last = hwloc_bitmap_last(hwloc_topology_get_topology_cpuset(topology));
    for (int index = 0; index <= last; index++) {
        hwloc_obj_t pu = hwloc_get_pu_obj_by_os_index(topology, (unsigned)index);
        hwloc_obj_t l3 =
            pu ? hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_L3CACHE, pu) : NULL;
        text_printf(text, "%c%u", index > 0 ? ',' : ';', l3 ? l3->logical_index : 0);
    }
}

void traffic_describe_machine(struct text *text)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) == 0) {
        /* Ranks in different cpusets have to agree on the numbers of the L3s. */
        hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM);
        if (hwloc_topology_load(topology) == 0) {
            describe_caches(text, topology);
            describe_sharing(text, topology);
        }
        hwloc_topology_destroy(topology);
    }
    text_add(text, "", 1);
}
