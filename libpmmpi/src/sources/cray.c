/* Cray's pm_counters: files that the node's controller refreshes about ten times a second. */
#include "source.h"

#include "sysfs.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { REFRESH_MS = 100 };

/* A refresh takes far longer to come round than a reading does, so a second try nearly always does.
 */
enum { MAX_TRIES = 10 };

/* In place of a descriptor: the node has no such counter, or has one that we may not open. */
enum { ABSENT = -1, UNREADABLE = -2 };

/* The record's fields, and then each accelerator's power and energy. */
enum { MAX_COUNTERS = FIELD_COUNT + 2 * MAX_ACCELERATORS };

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

struct counter {
    char file[32];
    /* The letter after the number, if there is one. */
    char unit;
    int fd;
    /* These keep an energy rising across a restart, so that no difference holds the jump. */
    double offset;
    double last;
    bool must_rejoin;
};

struct cray {
    struct counter counters[MAX_COUNTERS];
    int counter_count;
    int freshness_fd;
    int startup_fd;
    bool knows_startup;
    uint64_t startup;
    /* The last complete reading, which holds while the freshness stands still. */
    bool holds_reading;
    uint64_t held_freshness;
    double held[MAX_COUNTERS];
};

/* As an integer, since `startup` has more digits than a double keeps. Absent counts as 0. */
static bool read_integer(int fd, uint64_t *value)
{
    char line[LINE_SIZE];
    *value = 0;
    return fd == ABSENT || parse_digits(sysfs_reread(fd, line), value);
}

/* Reads "724 W 7810213855886 us" or "724 W", without strtod and its locale. NaN for all else. */
static double read_value(int fd, char unit)
{
    char line[LINE_SIZE];
    uint64_t whole;
    const char *text = sysfs_reread(fd, line);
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
    text += strspn(text, " \t\r\n");
    if (*text != unit && *text != '\0')
        return NAN;
    return (negative ? -digits : digits) / scale;
}

static bool read_counters(const struct cray *cray, double values[], struct reason *why_failed)
{
    bool complete = true;
    for (int i = 0; i < cray->counter_count; i++) {
        const struct counter *counter = &cray->counters[i];
        values[i] = read_value(counter->fd, counter->unit);
        if (isnan(values[i]) && counter->fd != ABSENT)
            complete = FAIL(why_failed, "pm_counters/%s gives no number", counter->file);
    }
    return complete;
}

/* False if the energy was read and had to be left out. */
static bool keep_continuous(struct counter *energy, double *value, bool restarted)
{
    /* A counter may start again a moment before or after `startup` says so. */
    energy->must_rejoin |= restarted || isless(*value + energy->offset, energy->last);
    if (isnan(*value))
        return true;
    bool rejoins = energy->must_rejoin;
    if (rejoins && !isnan(energy->last))
        energy->offset = energy->last - *value;
    else
        energy->last = *value + energy->offset;
    /* The step from the last record to this one is unknown, not 0. */
    *value = rejoins ? NAN : energy->last;
    energy->must_rejoin = false;
    return !rejoins;
}

static enum read_status accept(struct cray *cray, double values[], bool complete,
                               uint64_t freshness, const uint64_t *startup,
                               struct reason *why_failed)
{
    bool continuous = true;
    bool restarted = startup && cray->knows_startup && *startup != cray->startup;
    if (startup) {
        cray->startup = *startup;
        cray->knows_startup = true;
    }
    for (int i = 0; i < cray->counter_count; i++) {
        struct counter *counter = &cray->counters[i];
        cray->held[i] = values[i];
        if (counter->unit != 'J')
            continue;
        /* Without `startup`, nothing says whether the energies go on from the last ones. */
        if (!startup)
            values[i] = NAN;
        if (!keep_continuous(counter, &values[i], restarted))
            continuous = FAIL(why_failed, "pm_counters/%s has started again", counter->file);
        cray->held[i] = counter->last;
    }
    cray->holds_reading = complete && cray->freshness_fd != ABSENT;
    cray->held_freshness = freshness;
    return restarted ? READ_RESTARTED : !continuous ? READ_GAP : complete ? READ_OK : READ_FAILED;
}

static bool still_holds(const struct cray *cray, uint64_t freshness)
{
    uint64_t startup;
    return cray->holds_reading && freshness == cray->held_freshness &&
           read_integer(cray->startup_fd, &startup) && startup == cray->startup;
}

static enum read_status read_one_refresh(struct cray *cray, double values[],
                                         struct reason *why_failed)
{
    for (int attempt = 0; attempt < MAX_TRIES; attempt++) {
        uint64_t before, after, startup;
        if (!read_integer(cray->freshness_fd, &before))
            continue;
        if (still_holds(cray, before)) {
            memcpy(values, cray->held, (size_t)cray->counter_count * sizeof *values);
            return READ_OK;
        }
        bool complete = read_counters(cray, values, why_failed);
        bool has_startup = read_integer(cray->startup_fd, &startup) ||
                           FAIL(why_failed, "pm_counters/startup gives no number");
        if (read_integer(cray->freshness_fd, &after) && after == before)
            return accept(cray, values, complete && has_startup, before,
                          has_startup ? &startup : NULL, why_failed);
    }
    for (int i = 0; i < cray->counter_count; i++)
        values[i] = NAN;
    reason_set(why_failed, "pm_counters/freshness doesn't settle on a number");
    return READ_FAILED;
}

static enum read_status cray_read(void *state, uint64_t now_ns, struct measurement *out,
                                  struct reason *why_failed)
{
    (void)now_ns;
    struct cray *cray = state;
    double values[MAX_COUNTERS] = {0};
    enum read_status status = read_one_refresh(cray, values, why_failed);
    memcpy(out->reading.fields, values, sizeof out->reading.fields);
    memcpy(out->accelerators, values + FIELD_COUNT,
           (size_t)(cray->counter_count - FIELD_COUNT) * sizeof *values);
    return status;
}

static void cray_close(void *state)
{
    struct cray *cray = state;
    for (int i = 0; i < cray->counter_count; i++)
        if (cray->counters[i].fd >= 0)
            close(cray->counters[i].fd);
    if (cray->freshness_fd >= 0)
        close(cray->freshness_fd);
    if (cray->startup_fd >= 0)
        close(cray->startup_fd);
    free(cray);
}

static int open_file(const char *folder, const char *file, struct reason *why_not)
{
    int fd = sysfs_open(folder, file);
    if (fd >= 0)
        return fd;
    int error = errno;
    reason_set(why_not, "can't open %s/%s: %s", folder, file, strerror(error));
    return error == ENOENT ? ABSENT : UNREADABLE;
}

/* False if the node has no such counter. */
static bool add_counter(struct cray *cray, const char *folder, const char *prefix, const char *name,
                        struct reason *why_not)
{
    struct counter *counter = &cray->counters[cray->counter_count++];
    snprintf(counter->file, sizeof counter->file, "%s%s", prefix, name);
    counter->unit = (char)(strstr(name, "power") ? 'W' : strstr(name, "energy") ? 'J' : 'C');
    counter->fd = open_file(folder, counter->file, why_not);
    counter->last = NAN;
    return counter->fd != ABSENT;
}

static bool add_accelerator(struct cray *cray, const char *folder, const char *prefix)
{
    struct reason unused;
    bool has_power = add_counter(cray, folder, prefix, "power", &unused);
    if (add_counter(cray, folder, prefix, "energy", &unused) || has_power)
        return true;
    cray->counter_count -= 2;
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
    cray->freshness_fd = open_file(folder, "freshness", &unused);
    cray->startup_fd = open_file(folder, "startup", &unused);
    for (int field = 0; field < FIELD_COUNT; field++)
        if (add_counter(cray, folder, "", field_files[field],
                        field == NODE_ENERGY ? why_not : &unused))
            offer->quantities |= QUANTITY(field);
    if (cray->counters[NODE_ENERGY].fd < 0 && cray->counters[NODE_POWER].fd < 0) {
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
