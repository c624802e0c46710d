/* RAPL through the kernel's `power` PMU, which unwraps the counters itself. */
#include "descriptor.h"
#include "file_io.h"
#include "meters.h"
#include "sysfs.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_CPUS = 256 };

struct pmu {
    char folder[PATH_MAX];
    uint64_t type;
    /* One for each set of counters. */
    int cpus[MAX_CPUS];
    int cpu_count;
};

struct event {
    struct perf_event_attr attr;
    int cpu;
    struct descriptor descriptor;
    uint64_t id;
};

/* "0,28" or "0-3". */
static bool read_cpumask(struct pmu *pmu)
{
    char path[PATH_MAX], list[8 * MAX_CPUS];
    if (!read_short_file(sysfs_path(path, "%s/cpumask", pmu->folder), list, sizeof list))
        return false;
    for (const char *rest = list;; rest++) {
        uint64_t first = 0;
        rest = parse_digits(rest, &first);
        uint64_t last = first;
        if (rest && *rest == '-')
            rest = parse_digits(rest + 1, &last);
        if (!rest || last > INT_MAX || last - first >= (uint64_t)(MAX_CPUS - pmu->cpu_count))
            return false;
        while (first <= last)
            pmu->cpus[pmu->cpu_count++] = (int)first++;
        if (*rest != ',')
            return true;
    }
}

static bool is_amd_or_hygon(const char *sysfs_root)
{
    char line[LINE_SIZE];
    const char *processor = sysfs_line(sysfs_root, "devices/system/cpu/modalias", line);
    return strstr(processor, "x86,ven0002") || strstr(processor, "x86,ven0009");
}

/* These have one counter a socket, while older kernels list a CPU for each die. */
static void keep_one_cpu_a_package(struct pmu *pmu, const char *sysfs_root)
{
    int packages[MAX_CPUS], kept = 0;
    for (int i = 0; i < pmu->cpu_count; i++) {
        char cpu[16];
        snprintf(cpu, sizeof cpu, "cpu%d", pmu->cpus[i]);
        int package = sysfs_package_of(sysfs_root, cpu);
        bool is_new = true;
        for (int j = 0; j < kept && package >= 0; j++)
            is_new &= packages[j] != package;
        if (is_new) {
            packages[kept] = package;
            pmu->cpus[kept++] = pmu->cpus[i];
        }
    }
    pmu->cpu_count = kept;
}

/* The event's file holds "event=0x02". */
static bool describe_event(const struct pmu *pmu, const char *event, struct perf_event_attr *attr,
                           double *scale)
{
    char events[PATH_MAX], line[LINE_SIZE], scale_file[32], *end;
    const char *term = sysfs_line(sysfs_path(events, "%s/events", pmu->folder), event, line);
    if (number_after(term, "event=") < 0)
        return false;
    *attr = (struct perf_event_attr){.size = sizeof *attr,
                                     .type = (uint32_t)pmu->type,
                                     .config = strtoull(term + strlen("event="), &end, 0)};
    snprintf(scale_file, sizeof scale_file, "%s.scale", event);
    return *end == '\0' && parse_real(sysfs_line(events, scale_file, line), scale) && *scale > 0;
}

static uint64_t id_of(int fd)
{
    uint64_t id;
    return ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

/* False with errno set on failure. */
static bool open_event(struct event *event)
{
    long fd = syscall(SYS_perf_event_open, &event->attr, -1, event->cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (!descriptor_adopt(&event->descriptor, (int)fd))
        return false;
    event->id = id_of(event->descriptor.fd);
    return true;
}

/* Events share their inode with every eventfd and epoll, so only the id shows that it is ours. */
static bool is_still_open(const struct event *event)
{
    int fd = descriptor_fd(&event->descriptor);
    return fd >= 0 && id_of(fd) == event->id;
}

/* An event that the program has closed starts again from 0, which makes a gap. */
static bool read_event(const struct channel *counter, uint64_t *raw)
{
    struct event *event = counter->sensor;
    return (is_still_open(event) || open_event(event)) &&
           read(event->descriptor.fd, raw, sizeof *raw) == sizeof *raw;
}

static void close_event(void *sensor)
{
    struct event *event = sensor;
    if (is_still_open(event))
        descriptor_close(&event->descriptor);
    free(event);
}

static void refuse_event(struct meters *meters, const struct channel *counter, int error)
{
    if (error != EACCES && error != EPERM) {
        meters_spoil(meters, counter->domain, "can't open %s: %s", counter->name, strerror(error));
        return;
    }
    meters_spoil(meters, counter->domain,
                 "this user may not open system-wide events (root can allow it: sysctl "
                 "kernel.perf_event_paranoid=0)");
    meters->offer->denied = true;
}

static void add_event(struct meters *meters, const struct pmu *pmu, const char *name, int domain,
                      int cpu_count)
{
    struct perf_event_attr attr;
    struct channel counter = {
        .kind = ENERGY_COUNTER, .domain = domain, .read = read_event, .close = close_event};
    if (!describe_event(pmu, name, &attr, &counter.scale))
        return;
    for (int i = 0; i < cpu_count && meters_want(meters, domain); i++) {
        snprintf(counter.name, sizeof counter.name, "power/%s on CPU %d", name, pmu->cpus[i]);
        struct event *event = counter.sensor = malloc(sizeof *event);
        if (event)
            *event = (struct event){.attr = attr, .cpu = pmu->cpus[i]};
        if (event && open_event(event)) {
            meters_add(meters, &counter, RAPL_REFRESH_MS);
        } else {
            refuse_event(meters, &counter, errno);
            free(event);
        }
    }
}

static void *perf_open(const struct source_request *request, struct source_offer *offer,
                       struct reason *why_not)
{
    char line[LINE_SIZE];
    struct pmu pmu = {0};
    sysfs_path(pmu.folder, "%s/bus/event_source/devices/power", request->sysfs_root);
    reason_set(why_not, "no energy event in %s", pmu.folder);
    if (!parse_integer(sysfs_line(pmu.folder, "type", line), &pmu.type))
        return NULL;
    if (!read_cpumask(&pmu)) {
        reason_set(why_not, "%s/cpumask is no list of up to %d CPUs", pmu.folder, MAX_CPUS);
        return NULL;
    }
    if (is_amd_or_hygon(request->sysfs_root))
        keep_one_cpu_a_package(&pmu, request->sysfs_root);

    struct meters meters = meters_begin(request->wanted, offer, why_not);
    add_event(&meters, &pmu, "energy-pkg", CPU_DOMAIN, pmu.cpu_count);
    add_event(&meters, &pmu, "energy-ram", MEMORY_DOMAIN, pmu.cpu_count);
    /* There is one platform, however many sockets it has. */
    add_event(&meters, &pmu, "energy-psys", NODE_DOMAIN, 1);
    void *state = meters_finish(&meters);
    offer->scope = offer->quantities & QUANTITY(NODE_ENERGY) ? "platform" : NULL;
    return state;
}

const struct energy_source perf_source = {
    .name = "perf", .open = perf_open, .read = meters_read, .close = meters_close};
