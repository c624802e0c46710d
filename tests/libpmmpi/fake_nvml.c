/*
 * Stands in for libnvidia-ml. Its GPUs are the folders of PMMPI_SYSFS_ROOT/nvml. It shows only
 * those in CUDA_VISIBLE_DEVICES, numbered from 0, as the real one does inside a device cgroup.
 */
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SUCCESS,
    UNINITIALIZED,
    INVALID_ARGUMENT,
    NOT_SUPPORTED,
    NO_PERMISSION,
    DRIVER_NOT_LOADED = 9
};

int nvmlInit_v2(void);
int nvmlShutdown(void);
const char *nvmlErrorString(int result);
int nvmlDeviceGetCount_v2(unsigned *count);
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device);
int nvmlDeviceGetUUID(void *device, char *uuid, unsigned size);
int nvmlDeviceGetPowerUsage(void *device, unsigned *milliwatts);
int nvmlDeviceGetTotalEnergyConsumption(void *device, unsigned long long *millijoules);

enum { MAX_GPUS = 64 };

static int users;
static char folders[MAX_GPUS][16];

/* Returns how many of the node's `present` GPUs this process sees. */
static unsigned list_visible(unsigned present, unsigned visible[MAX_GPUS])
{
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    unsigned count = 0;
    for (; !list && count < present && count < MAX_GPUS; count++)
        visible[count] = count;
    for (char *end; list && count < MAX_GPUS; list = *end == ',' ? end + 1 : NULL) {
        unsigned long gpu = strtoul(list, &end, 10);
        if (end != list && gpu < present)
            visible[count++] = (unsigned)gpu;
    }
    return count;
}

static int read_number(const char *folder, const char *file, unsigned long long *number)
{
    char path[PATH_MAX], line[32] = "", *end;
    const char *root = getenv("PMMPI_SYSFS_ROOT");
    snprintf(path, sizeof path, "%s/nvml/%s/%s", root ? root : "/sys", folder, file);
    FILE *stream = fopen(path, "r");
    bool has_line = stream && fgets(line, sizeof line, stream);
    if (stream)
        fclose(stream);
    *number = strtoull(line, &end, 10);
    return users <= 0 ? UNINITIALIZED : has_line && end != line ? SUCCESS : NOT_SUPPORTED;
}

int nvmlInit_v2(void)
{
    unsigned count;
    users++;
    if (nvmlDeviceGetCount_v2(&count) == SUCCESS)
        return SUCCESS;
    users--;
    return DRIVER_NOT_LOADED;
}

int nvmlShutdown(void)
{
    if (--users < 0)
        abort();
    return SUCCESS;
}

const char *nvmlErrorString(int result)
{
    return result == DRIVER_NOT_LOADED ? "Driver Not Loaded" : "Unknown Error";
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    unsigned long long present;
    unsigned visible[MAX_GPUS];
    int result = read_number(".", "count", &present);
    *count = list_visible((unsigned)present, visible);
    return result;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device)
{
    unsigned long long present, allowed;
    unsigned visible[MAX_GPUS];
    read_number(".", "count", &present);
    if (index >= list_visible((unsigned)present, visible))
        return INVALID_ARGUMENT;
    snprintf(folders[index], sizeof folders[index], "%u", visible[index]);
    *device = folders[index];
    return read_number(*device, "allowed", &allowed) == SUCCESS ? SUCCESS : NO_PERMISSION;
}

int nvmlDeviceGetUUID(void *device, char *uuid, unsigned size)
{
    snprintf(uuid, size, "GPU-%s", (const char *)device);
    return SUCCESS;
}

int nvmlDeviceGetPowerUsage(void *device, unsigned *milliwatts)
{
    unsigned long long number;
    int result = read_number(device, "milliwatts", &number);
    *milliwatts = (unsigned)number;
    return result;
}

int nvmlDeviceGetTotalEnergyConsumption(void *device, unsigned long long *millijoules)
{
    return read_number(device, "millijoules", millijoules);
}
