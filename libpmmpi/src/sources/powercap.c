/* RAPL, Intel's and AMD's, through the kernel's powercap zones. */
#include "meters.h"
#include "sysfs.h"

#include <stdio.h>
#include <string.h>

#define ZONE_PREFIX "intel-rapl:"

struct search {
    struct meters meters;
    /* Where each package's first zone is among the channels, plus 1. */
    int first_channel_of[256];
};

/* `core` and `uncore` are inside a package, and `psys-N` is the platform seen from socket N. */
static int domain_of(const char *name)
{
    if (number_after(name, "package-") >= 0)
        return CPU_DOMAIN;
    return strcmp(name, "dram") == 0 ? MEMORY_DOMAIN : strcmp(name, "psys") == 0 ? NODE_DOMAIN : -1;
}

/* One counter in two files: a reading of the second falls between two of the first. */
static bool is_mirror(const struct channel *first, const char *zone)
{
    char line[LINE_SIZE];
    uint64_t before, between, after;
    if (!meters_read_file(first, &before) ||
        !parse_integer(sysfs_line(zone, "energy_uj", line), &between) ||
        !meters_read_file(first, &after))
        return false;
    return before <= after ? before <= between && between <= after
                           : before <= between || between <= after;
}

static void add_zone(struct meters *meters, const char *zone, int domain)
{
    char line[LINE_SIZE];
    struct channel counter = {.kind = ENERGY_COUNTER, .domain = domain, .scale = 1e-6};
    if (!parse_integer(sysfs_line(zone, "max_energy_range_uj", line), &counter.range))
        counter.range = 0;
    meters_add_file(meters, counter, zone, "energy_uj", RAPL_REFRESH_MS);
}

/* Older kernels show an AMD socket's counter in the zone of each of its dies. */
static bool repeats_a_die(struct search *search, const char *zone, int package)
{
    enum { PACKAGES = sizeof search->first_channel_of / sizeof *search->first_channel_of };
    if (package < 0 || package >= PACKAGES || !meters_want(&search->meters, CPU_DOMAIN))
        return false;
    int *first = &search->first_channel_of[package];
    if (*first)
        return is_mirror(&search->meters.channels[*first - 1], zone);
    *first = search->meters.channel_count + 1;
    return false;
}

static void visit_subzone(const char *folder, const char *name, void *meters)
{
    char zone[PATH_MAX], line[LINE_SIZE];
    sysfs_path(zone, "%s/%s", folder, name);
    add_zone(meters, zone, domain_of(sysfs_line(zone, "name", line)));
}

/* Each sub-zone stands both beside its parent and inside it. */
static void visit_nested_subzone(const char *parent, const char *name, void *meters)
{
    char beside[PATH_MAX];
    if (!sysfs_has(sysfs_path(beside, "%.*s", (int)(basename(parent) - parent), parent), name))
        visit_subzone(parent, name, meters);
}

static void visit_top_zone(const char *folder, const char *name, void *context)
{
    struct search *search = context;
    char zone[PATH_MAX], line[LINE_SIZE], children[NAME_MAX + 2];
    if (strchr(name + strlen(ZONE_PREFIX), ':'))
        return;
    const char *label = sysfs_line(sysfs_path(zone, "%s/%s", folder, name), "name", line);
    if (repeats_a_die(search, zone, number_after(label, "package-")))
        return;
    add_zone(&search->meters, zone, domain_of(label));
    snprintf(children, sizeof children, "%s:", name);
    sysfs_each(folder, children, visit_subzone, &search->meters);
    sysfs_each(zone, children, visit_nested_subzone, &search->meters);
}

static void *powercap_open(const struct source_request *request, struct source_offer *offer,
                           struct reason *why_not)
{
    char folder[PATH_MAX];
    struct search search = {.meters = meters_begin(request->wanted, offer, why_not)};
    sysfs_path(folder, "%s/class/powercap", request->sysfs_root);
    reason_set(why_not, "no RAPL zone in %s", folder);
    /* The prefix leaves out intel-rapl-mmio, which repeats a package. */
    sysfs_each(folder, ZONE_PREFIX, visit_top_zone, &search);
    if (offer->denied)
        reason_set(why_not,
                   "only root may read energy_uj, as since Linux 5.10 (root can allow it, at each "
                   "boot: chmod a+r %s/" ZONE_PREFIX "*/energy_uj)",
                   folder);
    void *state = meters_finish(&search.meters);
    offer->scope = offer->quantities & QUANTITY(NODE_ENERGY) ? "platform" : NULL;
    return state;
}

const struct energy_source powercap_source = {.name = "powercap",
                                              .open = powercap_open,
                                              .read = meters_read,
                                              .poll = meters_poll,
                                              .close = meters_close};
