/* The kernel's hardware monitors: thermometers, power meters, sockets and GPUs. */
#include "meters.h"
#include "sysfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_CHIPS_OF_A_KIND = 64,
    GPU_REFRESH_MS = 100,
    HSMP_REFRESH_MS = 100,
    USUAL_METER_REFRESH_MS = 1000
};

/* On Grace each holds the next, so they are never added up. */
enum meter_kind { WHOLE_NODE, MODULE, GRACE_SOCKET, CPU_RAIL, OTHER_METER };

struct k10temp {
    /* hwmon's numbers follow the order of probing, and PCI's follow the sockets. */
    char address[32];
    char chip[32];
};

struct search {
    const char *sysfs_root;
    struct meters meters;
    bool has_meter[OTHER_METER + 1];
    bool has_node_meter;
    struct k10temp k10temps[MAX_CHIPS_OF_A_KIND];
    int k10temp_count;
    int socket_count;
};

/* Older drivers keep their files in the folder of the device. */
static const char *folder_with(const char *chip, const char *file, char folder[PATH_MAX])
{
    return sysfs_path(folder, sysfs_has(chip, file) ? "%s" : "%s/device", chip);
}

static const char *attribute(const char *chip, const char *file, char line[LINE_SIZE])
{
    char folder[PATH_MAX];
    return sysfs_line(folder_with(chip, file, folder), file, line);
}

/* For "temp2_label", gives the label and sets `input` to "temp2_input". "" for other files. */
static const char *label_of(const char *folder, const char *file, char line[LINE_SIZE],
                            char input[NAME_MAX + 1])
{
    const char *suffix = strrchr(file, '_');
    if (!suffix || strcmp(suffix, "_label") != 0)
        return "";
    snprintf(input, NAME_MAX + 1, "%.*s_input", (int)(suffix - file), file);
    return sysfs_line(folder, file, line);
}

static void add_thermometer(struct meters *meters, const char *folder, const char *file, int socket)
{
    struct channel channel = {.kind = THERMOMETER, .scale = 1e-3};
    if (socket != 0 && socket != 1)
        return;
    channel.domain = SOCKET0_DOMAIN + socket;
    meters_add_file(meters, channel, folder, file, 0);
}

static void visit_coretemp_file(const char *folder, const char *file, void *meters)
{
    char line[LINE_SIZE], input[NAME_MAX + 1];
    int socket = number_after(label_of(folder, file, line, input), "Package id ");
    add_thermometer(meters, folder, input, socket);
}

/* The cores' counters, Ecore000 and so on, are inside those of the sockets. */
static void visit_amd_energy_file(const char *folder, const char *file, void *meters)
{
    char line[LINE_SIZE], input[NAME_MAX + 1];
    struct channel counter = {.kind = ENERGY_COUNTER, .domain = CPU_DOMAIN, .scale = 1e-6};
    if (number_after(label_of(folder, file, line, input), "Esocket") >= 0)
        meters_add_file(meters, counter, folder, input, RAPL_REFRESH_MS);
}

static void add_amdgpu(struct meters *meters, const char *chip)
{
    char line[LINE_SIZE];
    /* Only a GPU inside a processor has this rail, and its power is that of the whole socket. */
    if (strcmp(sysfs_line(chip, "in1_label", line), "vddnb") == 0)
        return;
    const char *file = sysfs_has(chip, "power1_average") ? "power1_average" : "power1_input";
    if (!sysfs_has(chip, file))
        return;
    struct channel gauge = {.kind = POWER_GAUGE, .scale = 1e-6};
    gauge.domain = meters_new_accelerator(meters, AMD_ACCELERATORS);
    meters_add_file(meters, gauge, chip, file, GPU_REFRESH_MS);
}

/* xe's first channel is the card, and its second the package. Older cards lack the first. */
static void add_intel_gpu(struct meters *meters, const char *chip)
{
    const char *file = sysfs_has(chip, "energy1_input") ? "energy1_input" : "energy2_input";
    if (!sysfs_has(chip, file))
        return;
    struct channel counter = {.kind = ENERGY_COUNTER, .scale = 1e-6};
    counter.domain = meters_new_accelerator(meters, INTEL_ACCELERATORS);
    meters_add_file(meters, counter, chip, file, GPU_REFRESH_MS);
}

static void note_k10temp(struct search *search, const char *chip)
{
    char link[PATH_MAX], device[PATH_MAX];
    if (search->k10temp_count == MAX_CHIPS_OF_A_KIND)
        return;
    struct k10temp *found = &search->k10temps[search->k10temp_count++];
    bool has_device = realpath(sysfs_path(link, "%s/device", chip), device) != NULL;
    snprintf(found->address, sizeof found->address, "%.31s", has_device ? basename(device) : "");
    snprintf(found->chip, sizeof found->chip, "%.31s", basename(chip));
}

static enum meter_kind kind_of_meter(const char *chip)
{
    char line[LINE_SIZE];
    if (strcmp(attribute(chip, "name", line), "power_meter") != 0)
        return OTHER_METER;
    const char *label = attribute(chip, "power1_oem_info", line);
    if (strstr(label, "Module Power"))
        return MODULE;
    if (strstr(label, "Grace Power"))
        return GRACE_SOCKET;
    if (strstr(label, "CPU Power"))
        return CPU_RAIL;
    if (strstr(label, "Socket") || strstr(label, "socket"))
        return OTHER_METER;
    /* Some firmware declares a meter that the machine doesn't have. */
    return strcmp(attribute(chip, "power1_average", line), "0") == 0 ? OTHER_METER : WHOLE_NODE;
}

static void visit_chip(const char *folder, const char *name, void *context)
{
    struct search *search = context;
    char chip[PATH_MAX], line[LINE_SIZE];
    const char *driver = attribute(sysfs_path(chip, "%s/%s", folder, name), "name", line);
    if (strcmp(driver, "coretemp") == 0)
        sysfs_each(chip, "temp", visit_coretemp_file, &search->meters);
    else if (strcmp(driver, "k10temp") == 0)
        note_k10temp(search, chip);
    else if (strcmp(driver, "amd_energy") == 0)
        sysfs_each(chip, "energy", visit_amd_energy_file, &search->meters);
    else if (strcmp(driver, "amdgpu") == 0)
        add_amdgpu(&search->meters, chip);
    /* The chips i915_gt0 and so on are the tiles inside an i915. */
    else if (strcmp(driver, "i915") == 0 || strcmp(driver, "xe") == 0)
        add_intel_gpu(&search->meters, chip);
    else
        search->has_meter[kind_of_meter(chip)] = true;
}

/* Firmware with no reading gives 2^32 - 1 mW, or else 0, which no running machine draws. */
static bool read_meter(const struct channel *gauge, uint64_t *microwatts)
{
    return meters_read_file(gauge, microwatts) && *microwatts > 0 &&
           *microwatts < UINT32_MAX * UINT64_C(1000);
}

static int domain_of_meter(struct search *search, enum meter_kind kind)
{
    const bool *has = search->has_meter;
    /* With no meter around them, whole sockets say more than their cores' rails. */
    bool takes_sockets = has[GRACE_SOCKET] && (!has[CPU_RAIL] || !(has[WHOLE_NODE] || has[MODULE]));
    if (kind == (takes_sockets ? GRACE_SOCKET : CPU_RAIL))
        return CPU_DOMAIN;
    if (kind == MODULE && !has[WHOLE_NODE])
        return NODE_DOMAIN;
    /* Nothing says how several unnamed meters overlap, so only the first is taken. */
    if (kind != WHOLE_NODE || search->has_node_meter)
        return -1;
    search->has_node_meter = true;
    return NODE_DOMAIN;
}

static void visit_meter(const char *folder, const char *name, void *context)
{
    struct search *search = context;
    char chip[PATH_MAX], files[PATH_MAX], line[LINE_SIZE];
    enum meter_kind kind = kind_of_meter(sysfs_path(chip, "%s/%s", folder, name));
    struct channel gauge = {.kind = POWER_GAUGE, .scale = 1e-6, .read = read_meter};
    gauge.domain = domain_of_meter(search, kind);
    if (!meters_want(&search->meters, gauge.domain))
        return;
    int interval_ms = number_after(attribute(chip, "power1_average_interval", line), "");
    meters_add_file(&search->meters, gauge, folder_with(chip, "power1_average", files),
                    "power1_average", interval_ms > 0 ? interval_ms : USUAL_METER_REFRESH_MS);
    if (kind == MODULE)
        search->meters.offer->scope = "modules";
    else if (kind == GRACE_SOCKET && !search->meters.offer->scope)
        search->meters.offer->scope = "sockets";
}

/* An EPYC has one of these for each socket. */
static void visit_hsmp(const char *folder, const char *name, void *meters)
{
    char chip[PATH_MAX], line[LINE_SIZE];
    struct channel gauge = {
        .kind = POWER_GAUGE, .domain = CPU_DOMAIN, .scale = 1e-6, .read = read_meter};
    sysfs_path(chip, "%s/%s", folder, name);
    if (strcmp(sysfs_line(chip, "name", line), "amd_hsmp_hwmon") == 0)
        meters_add_file(meters, gauge, chip, "power1_input", HSMP_REFRESH_MS);
}

static bool has_cpu_channel(const struct meters *meters)
{
    for (int i = 0; i < meters->channel_count; i++)
        if (meters->channels[i].domain == CPU_DOMAIN)
            return true;
    return false;
}

/* amd_energy counts the same sockets, but newer versions of it let only root read them. */
static void add_hsmp(struct meters *meters, const char *folder)
{
    if (has_cpu_channel(meters))
        return;
    meters->domains[CPU_DOMAIN].is_spoilt = false;
    sysfs_each(folder, "hwmon", visit_hsmp, meters);
}

static int compare_k10temps(const void *first, const void *second)
{
    const struct k10temp *one = first, *other = second;
    int order = strcmp(one->address, other->address);
    return order ? order : strverscmp(one->chip, other->chip);
}

static void visit_cpu(const char *folder, const char *name, void *context)
{
    (void)folder;
    struct search *search = context;
    int package = sysfs_package_of(search->sysfs_root, name);
    if (package >= search->socket_count && package < MAX_CHIPS_OF_A_KIND)
        search->socket_count = package + 1;
}

/* Tctl may carry an offset for the fans' sake. Which input is which has changed over time. */
static const char *k10temp_input(const char *chip)
{
    char line[LINE_SIZE];
    bool second_is_die = strcmp(sysfs_line(chip, "temp2_label", line), "Tdie") == 0;
    return second_is_die ? "temp2_input" : "temp1_input";
}

/* The first EPYCs have a chip for each of a socket's four dies. */
static void add_k10temps(struct search *search, const char *folder)
{
    char path[PATH_MAX];
    int count = search->k10temp_count;
    qsort(search->k10temps, (size_t)count, sizeof *search->k10temps, compare_k10temps);
    if (count > 1)
        sysfs_each(sysfs_path(path, "%s/devices/system/cpu", search->sysfs_root), "cpu", visit_cpu,
                   search);
    int sockets = search->socket_count > 0 ? search->socket_count : count;
    for (int i = 0; i < count; i++) {
        sysfs_path(path, "%s/%s", folder, search->k10temps[i].chip);
        add_thermometer(&search->meters, path, k10temp_input(path), i * sockets / count);
    }
}

static void *hwmon_open(const struct source_request *request, struct source_offer *offer,
                        struct reason *why_not)
{
    char folder[PATH_MAX];
    struct search search = {.sysfs_root = request->sysfs_root,
                            .meters = meters_begin(request->wanted, offer, why_not)};
    sysfs_path(folder, "%s/class/hwmon", request->sysfs_root);
    reason_set(why_not, "no known meter in %s", folder);
    sysfs_each(folder, "hwmon", visit_chip, &search);
    sysfs_each(folder, "hwmon", visit_meter, &search);
    add_hsmp(&search.meters, folder);
    add_k10temps(&search, folder);
    return meters_finish(&search.meters);
}

const struct energy_source hwmon_source = {.name = "hwmon",
                                           .open = hwmon_open,
                                           .read = meters_read,
                                           .poll = meters_poll,
                                           .close = meters_close};
