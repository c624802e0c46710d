/* NVIDIA's GPUs, through the library that comes with their driver. Building needs none of it. */
#include "hash.h"
#include "meters.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

#define LIBRARY "libnvidia-ml.so.1"

enum { NVML_SUCCESS = 0, NVML_REFRESH_MS = 100, NVML_UUID_SIZE = 96 };

/* Never unloaded, since it may have threads of its own. */
static struct {
    int (*init)(void);
    int (*shut_down)(void);
    const char *(*error_string)(int result);
    int (*count_devices)(unsigned *count);
    int (*get_device)(unsigned index, void **device);
    int (*get_uuid)(void *device, char *uuid, unsigned size);
    int (*get_milliwatts)(void *device, unsigned *power);
    /* NULL in drivers from before Volta. */
    int (*get_millijoules)(void *device, unsigned long long *energy);
} nvml;

static bool load(struct reason *why_not)
{
    void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return FAIL(why_not, "%s", dlerror());
    nvml.init = dlsym(library, "nvmlInit_v2");
    nvml.shut_down = dlsym(library, "nvmlShutdown");
    nvml.error_string = dlsym(library, "nvmlErrorString");
    nvml.count_devices = dlsym(library, "nvmlDeviceGetCount_v2");
    nvml.get_device = dlsym(library, "nvmlDeviceGetHandleByIndex_v2");
    nvml.get_uuid = dlsym(library, "nvmlDeviceGetUUID");
    nvml.get_milliwatts = dlsym(library, "nvmlDeviceGetPowerUsage");
    nvml.get_millijoules = dlsym(library, "nvmlDeviceGetTotalEnergyConsumption");
    return (nvml.init && nvml.shut_down && nvml.count_devices && nvml.get_device &&
            nvml.get_milliwatts) ||
           FAIL(why_not, LIBRARY " lacks the functions of NVML 5 and later");
}

/* Any thread that it starts inherits the mask, and so takes none of the program's signals. */
static bool start(struct reason *why_not)
{
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    int result = nvml.init();
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return result == NVML_SUCCESS ||
           FAIL(why_not, "NVML can't start: %s (error %d)",
                nvml.error_string ? nvml.error_string(result) : "failed", result);
}

static bool read_energy(const struct channel *counter, uint64_t *raw)
{
    unsigned long long millijoules = 0;
    int result = nvml.get_millijoules(counter->sensor, &millijoules);
    *raw = millijoules;
    return result == NVML_SUCCESS;
}

static bool read_power(const struct channel *gauge, uint64_t *raw)
{
    unsigned milliwatts = 0;
    int result = nvml.get_milliwatts(gauge->sensor, &milliwatts);
    *raw = milliwatts;
    return result == NVML_SUCCESS;
}

/* A hash of its UUID, since its index depends on which GPUs the process may open. */
static uint64_t identify(void *device)
{
    char uuid[NVML_UUID_SIZE] = "";
    if (!nvml.get_uuid || nvml.get_uuid(device, uuid, sizeof uuid - 1) != NVML_SUCCESS)
        return 0;
    uint64_t hash = hash_text(HASH_START, uuid);
    return hash ? hash : 1;
}

/* A GPU that the job may not use has no handle, and a small one may measure nothing. */
static void add_device(struct meters *meters, unsigned index)
{
    uint64_t unused;
    struct channel counter = {.kind = ENERGY_COUNTER, .scale = 1e-3, .read = read_energy};
    if (nvml.get_device(index, &counter.sensor) != NVML_SUCCESS)
        return;
    bool has_energy = nvml.get_millijoules && read_energy(&counter, &unused);
    bool has_power = read_power(&counter, &unused);
    if (!has_energy && !has_power)
        return;
    counter.domain = meters_new_accelerator(meters, NVIDIA_ACCELERATORS);
    if (!meters_want(meters, counter.domain))
        return;
    meters->offer->accelerator_ids[counter.domain - FIRST_ACCELERATOR_DOMAIN] =
        identify(counter.sensor);
    snprintf(counter.name, sizeof counter.name, "NVML's GPU %u", index);
    struct channel gauge = counter;
    gauge.kind = POWER_GAUGE;
    gauge.read = read_power;
    if (has_power)
        meters_add(meters, &gauge, NVML_REFRESH_MS);
    if (has_energy)
        meters_add(meters, &counter, NVML_REFRESH_MS);
}

static void *nvml_open(const struct source_request *request, struct source_offer *offer,
                       struct reason *why_not)
{
    reason_set(why_not, "NVML has no GPU that reports its power");
    if (!(request->wanted & QUANTITY(NVIDIA_ACCELERATORS)) || !load(why_not))
        return NULL;
    /* A batch system's device cgroup may give each rank its own GPUs, or none. */
    offer->is_partial = true;
    if (!start(why_not))
        return NULL;
    unsigned count;
    if (nvml.count_devices(&count) != NVML_SUCCESS)
        count = 0;
    struct meters meters = meters_begin(request->wanted, offer, why_not);
    for (unsigned index = 0; index < count; index++)
        add_device(&meters, index);
    void *state = meters_finish(&meters);
    if (!state)
        nvml.shut_down();
    return state;
}

/* NVML counts its users, so a program that uses it too can go on. */
static void nvml_close(void *state)
{
    meters_close(state);
    nvml.shut_down();
}

const struct energy_source nvml_source = {.name = "nvml",
                                          .open = nvml_open,
                                          .read = meters_read,
                                          .poll = meters_poll,
                                          .close = nvml_close};
