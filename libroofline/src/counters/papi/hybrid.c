#include "hybrid.h"

#include "file_io.h"

#include <hwloc.h>
#include <string.h>

void find_efficiency_cores(cpu_set_t *cores)
{
    char list[256];
    CPU_ZERO(cores);
    if (!read_short_file("/sys/devices/cpu_atom/cpus", list, sizeof list))
        return;
    list[strcspn(list, "\n")] = '\0';
    hwloc_bitmap_t listed = hwloc_bitmap_alloc();
    if (listed && hwloc_bitmap_list_sscanf(listed, list) == 0)
        for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
            if (hwloc_bitmap_isset(listed, cpu))
                CPU_SET(cpu, cores);
    hwloc_bitmap_free(listed);
}

bool thread_may_run_on(const cpu_set_t *cores)
{
    cpu_set_t allowed;
    if (CPU_COUNT(cores) == 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return false;
    CPU_AND(&allowed, &allowed, cores);
    return CPU_COUNT(&allowed) > 0;
}
