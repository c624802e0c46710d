/* Cray's pm_counters: files that the node's controller refreshes about ten times a second. */
#include "source.h"

#include "clock.h"
#include "plausibility.h"
#include "sysfs.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REFRESH_MS = 100 };

/* Refreshes are far further apart than a reading takes, so a second try nearly always succeeds. */
enum { MAX_TRIES = 10 };

/* The record's fields, and then each accelerator's power and energy. */
enum { MAX_SENSORS = FIELD_COUNT + 2 * MAX_ACCELERATORS };

static const char *const field_files[FIELD_COUNT] = {
    [NODE_POWER] = "power",
    [CPU_POWER] = "cpu_power",
    [MEMORY_POWER] = "memory_power",
    [NODE_ENERGY] = "energy",
    [CPU_ENERGY] = "cpu_energy",
    [MEMORY_ENERGY] = "memory_energy",
    [SOCKET0_TEMPERATURE] = "cpu0_temp",
    [SOCKET1_TEMPERATURE] = "cpu1_temp",
};

/* `opened` is NULL if the node has no such file, or has one that we may not open. */
struct file {
    struct sysfs_file *opened;
    bool exists;
};

struct sensor {
    char name[32];
    /* The letter after the number, if there is one. */
    char unit;
    struct file file;
    /* The rest is an energy's. It is to go on from its next value, with a gap. */
    bool must_restart;
    struct counter counter;
};

struct cray {
    struct sensor sensors[MAX_SENSORS];
    int sensor_count;
    struct file freshness;
    struct file startup_file;
    bool knows_startup;
    uint64_t startup;
    /* The last sound reading, which holds while the freshness stands still. */
    bool holds_reading;
    uint64_t held_freshness;
    double held[MAX_SENSORS];
    /* Temperatures change slowly, so samples read them only this often. */
    uint64_t temperatures_hold_ns;
    uint64_t temperatures_due_ns;
};

/* All the files, as of one refresh. */
struct refresh {
    double values[MAX_SENSORS];
    bool keeps_temperatures;
    bool is_complete;
    uint64_t freshness;
    bool has_startup;
    uint64_t startup;
};

/* As an integer, since `startup` has more digits than a double keeps. Absent counts as 0. */
static bool read_integer(const struct file *file, uint64_t *value)
{
    char line[LINE_SIZE];
    *value = 0;
    return !file->exists || parse_digits(sysfs_reread(file->opened, line, sizeof line), value);
}

/* Reads "724 W 7810213855886 us" or "724 W", without strtod and its locale. NaN for all else. */
static double read_value(const struct file *file, char unit)
{
    char line[LINE_SIZE];
    uint64_t whole;
    const char *text = sysfs_reread(file->opened, line, sizeof line);
    bool negative = text && *text == '-' && unit == 'C';
    text = parse_digits(negative ? text + 1 : text, &whole);
    if (!text)
        return NAN;
    double digits = (double)whole, scale = 1;
    if (*text == '.') {
        for (text++; isdigit((unsigned char)*text); text++) {
            digits = 10 * digits + (*text - '0');
            scale *= 10;
        }
    }
    text = skip_blanks(text);
    if (*text != unit && *text != '\0')
        return NAN;
    return (negative ? -digits : digits) / scale;
}

static bool read_sensors(const struct cray *cray, struct refresh *out, struct reason *why_failed)
{
    double *values = out->values;
    bool complete = true;
    for (int i = 0; i < cray->sensor_count; i++) {
        const struct sensor *sensor = &cray->sensors[i];
        bool is_held = out->keeps_temperatures && sensor->unit == 'C';
        values[i] = is_held ? cray->held[i] : read_value(&sensor->file, sensor->unit);
        if (isnan(values[i]) && sensor->file.exists) {
            complete = FAIL(why_failed, "pm_counters/%s gives no number", sensor->name);
        } else if (!isnan(values[i]) && sensor->unit == 'W' && !power_is_possible(values[i])) {
            complete = FAIL(why_failed, "pm_counters/%s can't be true", sensor->name);
            values[i] = NAN;
        }
    }
    return complete;
}

static bool still_holds(const struct cray *cray, uint64_t freshness)
{
    uint64_t startup;
    return cray->holds_reading && freshness == cray->held_freshness &&
           read_integer(&cray->startup_file, &startup) && startup == cray->startup;
}

enum refresh_result { NEW_REFRESH, SAME_REFRESH, UNSETTLED };

static enum refresh_result read_one_refresh(const struct cray *cray, struct refresh *out,
                                            struct reason *why_failed)
{
    for (int attempt = 0; attempt < MAX_TRIES; attempt++) {
        uint64_t after;
        if (!read_integer(&cray->freshness, &out->freshness))
            continue;
        if (still_holds(cray, out->freshness))
            return SAME_REFRESH;
        out->is_complete = read_sensors(cray, out, why_failed);
        out->has_startup = read_integer(&cray->startup_file, &out->startup) ||
                           FAIL(why_failed, "pm_counters/startup gives no number");
        if (read_integer(&cray->freshness, &after) && after == out->freshness)
            return NEW_REFRESH;
    }
    reason_set(why_failed, "pm_counters/freshness doesn't settle on a number");
    return UNSETTLED;
}

/* Sets *joules to NaN for a reading that can't be used, or whose step from the last is unknown. */
static enum read_status take_energy(struct sensor *energy, struct counter_reading reading,
                                    double *joules, bool *follows_gap)
{
    *joules = NAN;
    if (energy->must_restart) {
        energy->must_restart = false;
        counter_restart(&energy->counter, reading);
        return READ_GAP;
    }
    /* A counter may also start again a moment before or after `startup` says so. */
    enum counter_verdict verdict = counter_take(&energy->counter, reading);
    if (verdict == COUNTER_DOUBTED)
        return READ_FAILED;
    *follows_gap |= verdict == COUNTER_REJOINED;
    *joules = counter_joules(&energy->counter);
    return READ_OK;
}

static int power_of(int energy)
{
    return energy < FIELD_COUNT ? energy - NODE_ENERGY + NODE_POWER : energy - 1;
}

static enum read_status take_refresh(struct cray *cray, struct refresh *refresh, uint64_t now_ns,
                                     bool *follows_gap, struct reason *why_failed)
{
    double *values = refresh->values;
    enum read_status gravest = refresh->is_complete && refresh->has_startup ? READ_OK : READ_FAILED;
    bool restarted =
        refresh->has_startup && cray->knows_startup && refresh->startup != cray->startup;
    if (refresh->has_startup) {
        cray->startup = refresh->startup;
        cray->knows_startup = true;
    }
    for (int i = 0; i < cray->sensor_count; i++) {
        struct sensor *energy = &cray->sensors[i];
        if (energy->unit != 'J')
            continue;
        energy->must_restart |= restarted;
        /* Without `startup`, nothing says whether the energies go on from the last ones. */
        if (!refresh->has_startup)
            values[i] = NAN;
        if (isnan(values[i]))
            continue;
        struct counter_reading reading = {values[i], values[power_of(i)], now_ns};
        enum read_status status = take_energy(energy, reading, &values[i], follows_gap);
        if (status != READ_OK)
            reason_set(why_failed, "pm_counters/%s %s", energy->name,
                       status == READ_GAP ? "has started again"
                                          : "went down, or gained more than it could have");
        gravest = status > gravest ? status : gravest;
    }
    cray->holds_reading = gravest == READ_OK && cray->freshness.exists;
    cray->held_freshness = refresh->freshness;
    memcpy(cray->held, values, sizeof cray->held);
    return restarted ? READ_RESTARTED : gravest;
}

static enum read_status cray_read(void *state, uint64_t now_ns, struct measurement *out,
                                  struct reason *why_failed)
{
    struct cray *cray = state;
    struct refresh refresh = {.keeps_temperatures =
                                  cray->holds_reading && now_ns < cray->temperatures_due_ns};
    enum refresh_result result = read_one_refresh(cray, &refresh, why_failed);
    enum read_status status = result == UNSETTLED ? READ_FAILED : READ_OK;
    if (result == NEW_REFRESH && !refresh.keeps_temperatures)
        cray->temperatures_due_ns = now_ns + cray->temperatures_hold_ns;
    if (result == NEW_REFRESH)
        status = take_refresh(cray, &refresh, now_ns, &out->follows_gap, why_failed);
    for (int i = 0; i < cray->sensor_count; i++)
        refresh.values[i] = result == UNSETTLED ? NAN : cray->held[i];
    memcpy(out->reading.fields, refresh.values, sizeof out->reading.fields);
    memcpy(out->accelerators, refresh.values + FIELD_COUNT,
           (size_t)(cray->sensor_count - FIELD_COUNT) * sizeof *refresh.values);
    return status;
}

static void cray_close(void *state)
{
    struct cray *cray = state;
    for (int i = 0; i < cray->sensor_count; i++)
        sysfs_close(cray->sensors[i].file.opened);
    sysfs_close(cray->freshness.opened);
    sysfs_close(cray->startup_file.opened);
    free(cray);
}

static struct file open_file(const char *folder, const char *name, struct reason *why_not)
{
    struct sysfs_file *opened = sysfs_open(folder, name);
    int error = opened ? 0 : errno;
    if (error)
        reason_set(why_not, "can't open %s/%s: %s", folder, name, strerror(error));
    return (struct file){opened, error != ENOENT};
}

/* False if the node has no such sensor. */
static bool add_sensor(struct cray *cray, const char *folder, const char *prefix, const char *name,
                       struct reason *why_not)
{
    struct sensor *sensor = &cray->sensors[cray->sensor_count++];
    snprintf(sensor->name, sizeof sensor->name, "%s%s", prefix, name);
    sensor->unit = (char)(strstr(name, "power") ? 'W' : strstr(name, "energy") ? 'J' : 'C');
    sensor->file = open_file(folder, sensor->name, why_not);
    sensor->counter = (struct counter){.scale = 1, .refresh_ms = REFRESH_MS};
    return sensor->file.exists;
}

static bool add_accelerator(struct cray *cray, const char *folder, const char *prefix)
{
    struct reason unused;
    bool has_power = add_sensor(cray, folder, prefix, "power", &unused);
    if (add_sensor(cray, folder, prefix, "energy", &unused) || has_power)
        return true;
    cray->sensor_count -= 2;
    return false;
}

/* An EX numbers its accelerators, and an XC has one. */
static int add_accelerators(struct cray *cray, const char *folder)
{
    int count = 0;
    for (; count < MAX_ACCELERATORS; count++) {
        char prefix[24];
        snprintf(prefix, sizeof prefix, "accel%d_", count);
        if (!add_accelerator(cray, folder, prefix))
            break;
    }
    return count > 0 ? count : add_accelerator(cray, folder, "accel_");
}

static void *cray_open(const struct source_request *request, struct source_offer *offer,
                       struct reason *why_not)
{
    struct cray *cray = calloc(1, sizeof *cray);
    if (!cray) {
        reason_set(why_not, "out of memory");
        return NULL;
    }
    char folder[PATH_MAX];
    struct reason unused;
    sysfs_path(folder, "%s/cray/pm_counters", request->sysfs_root);
    cray->temperatures_hold_ns = request->is_sampled ? NS_PER_SECOND : 0;
    cray->freshness = open_file(folder, "freshness", &unused);
    cray->startup_file = open_file(folder, "startup", &unused);
    for (int field = 0; field < FIELD_COUNT; field++)
        if (add_sensor(cray, folder, "", field_files[field],
                       field == NODE_ENERGY ? why_not : &unused))
            offer->quantities |= QUANTITY(field);
    if (!cray->sensors[NODE_ENERGY].file.opened && !cray->sensors[NODE_POWER].file.opened) {
        cray_close(cray);
        return NULL;
    }
    offer->accelerator_count = add_accelerators(cray, folder);
    offer->quantities |= offer->accelerator_count > 0 ? ACCELERATORS : 0;
    offer->refresh_ms = REFRESH_MS;
    return cray;
}

/* pm_mpi_lib's own words, for a name such as "nid005311". */
static bool cray_announce(const char *node_name, struct reason *words)
{
    uint64_t number;
    const char *end =
        strncmp(node_name, "nid", 3) == 0 ? parse_digits(node_name + 3, &number) : NULL;
    if (!end || (*end != '\0' && *end != '.'))
        return false;
    reason_set(words, "detected water-cooled node %" PRIu64, number);
    return true;
}

const struct energy_source cray_source = {.name = "cray",
                                          .open = cray_open,
                                          .read = cray_read,
                                          .close = cray_close,
                                          .announce = cray_announce};
