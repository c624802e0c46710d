#include "traffic.h"

#include "errors.h"
#include "forwarded.h"
#include "recorder.h"

#include <inttypes.h>
#include <stdio.h>

enum traffic_mode { TRAFFIC_OFF, TRAFFIC_SAMPLED, TRAFFIC_FULL, TRAFFIC_MODE_COUNT };
static const char *const mode_names[TRAFFIC_MODE_COUNT] = {"off", "sampled", "full"};

/* A level's misses are the next one's traffic, so the files name them after that. */
const char *const traffic_columns[TRAFFIC_COLUMN_COUNT] = {
    "accesses",         "sampled_accesses", "recorded_accesses", "l2_fills",
    "l3_fills",         "dram_fills",       "l2_write_backs",    "l3_write_backs",
    "dram_write_backs", "l1_near_misses",   "l2_near_misses",    "l3_near_misses",
};

static struct geometry geometry;
static char settings_json[256];
static atomic_bool is_on;

static enum traffic_mode wanted_mode(bool is_on_by_default)
{
    const char *name = FORWARDED("ROOFLINE_TRAFFIC");
    size_t mode = is_on_by_default && !setting_text(name) ? TRAFFIC_SAMPLED : TRAFFIC_OFF;
    struct reason why_not;
    if (!setting_choice(name, mode_names, TRAFFIC_MODE_COUNT, &mode, &why_not))
        ERROR_REPORT_ONCE("%s", why_not.text);
    return (enum traffic_mode)mode;
}

bool traffic_is_wanted(void)
{
    return wanted_mode(false) != TRAFFIC_OFF;
}

static bool choose_geometry(const char *machine_caches, struct reason *why_not)
{
    bool is_known = geometry_read_machine(&geometry, machine_caches ? machine_caches : "");
    const char *name = FORWARDED("ROOFLINE_CACHES"), *given = setting_text(name);
    struct reason fault;
    if (given && !geometry_read_sizes(&geometry, given, &fault))
        return FAIL(why_not, "%s is \"%s\", but %s", name, given, fault.text);
    return given || is_known ||
           FAIL(why_not,
                "hwloc doesn't know this machine's caches; give their sizes and ways as in "
                "ROOFLINE_CACHES=48K/12,1M/16,32M/16");
}

static void describe_settings(enum traffic_mode mode)
{
    char *at = settings_json, *end = settings_json + sizeof settings_json;
    at += snprintf(at, (size_t)(end - at), "{\"mode\": \"%s\", \"caches\": [", mode_names[mode]);
    for (int i = 0; i < LEVEL_COUNT && geometry.levels[i].bytes > 0; i++)
        at += snprintf(at, (size_t)(end - at), "%s{\"bytes\": %" PRIu64 ", \"ways\": %u}",
                       i > 0 ? ", " : "", geometry.levels[i].bytes, geometry.levels[i].ways);
    snprintf(at, (size_t)(end - at), "]}");
}

void traffic_open(const char *machine_caches, bool is_on_by_default)
{
    enum traffic_mode mode = wanted_mode(is_on_by_default);
    struct reason why_not;
    if (is_on || mode == TRAFFIC_OFF)
        return;
    if (!choose_geometry(machine_caches, &why_not) ||
        !recorders_open(&geometry, mode == TRAFFIC_FULL, &why_not)) {
        ERROR_REPORT_ONCE("traffic is not simulated: %s", why_not.text);
        return;
    }
    describe_settings(mode);
    is_on = true;
}

bool traffic_is_on(void)
{
    return is_on;
}

const char *traffic_settings_json(void)
{
    return is_on ? settings_json : "null";
}
