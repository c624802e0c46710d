/* Cray's pm_counters: files that the node's controller refreshes about ten times a second. */
#include "source.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A refresh takes far longer to come round than a reading does, so a second try nearly always does.
 */
enum { MAX_TRIES = 10 };

/* In place of a descriptor: the node has no such counter, or has one that we may not open. */
enum { ABSENT = -1, UNREADABLE = -2 };

struct counter {
    const char *file;
    /* The letter after the number, if there is one. */
    char unit;
};

static const struct counter field_counters[FIELD_COUNT] = {
    [NODE_POWER] = {"power", 'W'},
    [CPU_POWER] = {"cpu_power", 'W'},
    [MEMORY_POWER] = {"memory_power", 'W'},
    [NODE_ENERGY] = {"energy", 'J'},
    [CPU_ENERGY] = {"cpu_energy", 'J'},
    [MEMORY_ENERGY] = {"memory_energy", 'J'},
    [SOCKET0_TEMPERATURE] = {"cpu0_temp", 'C'},
    [SOCKET1_TEMPERATURE] = {"cpu1_temp", 'C'},
};

/* Keeps an energy rising across a restart, so that no difference of two records holds the jump. */
struct continuity {
    double offset;
    double last;
    bool must_rejoin;
};

struct cray {
    int field_fds[FIELD_COUNT];
    int freshness_fd;
    int startup_fd;
    bool knows_startup;
    uint64_t startup;
    struct continuity energies[FIELD_COUNT];
    /* The last complete reading, which holds while the freshness stands still. */
    bool holds_reading;
    uint64_t held_freshness;
    struct reading held;
};

enum { LINE_SIZE = 96 };

/* The line from its first word, or NULL. */
static const char *read_line(int fd, char line[LINE_SIZE])
{
    ssize_t length = fd < 0 ? -1 : pread(fd, line, LINE_SIZE - 1, 0);
    if (length <= 0)
        return NULL;
    line[length] = '\0';
    return line + strspn(line, " \t\r\n");
}

/* Returns the text after the digits, or NULL if there are none or too many. */
static const char *parse_digits(const char *text, uint64_t *value)
{
    if (!text || !isdigit((unsigned char)*text))
        return NULL;
    for (*value = 0; isdigit((unsigned char)*text); text++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *text - '0', value))
            return NULL;
    return text;
}

/* As an integer, since `startup` has more digits than a double keeps. Absent counts as 0. */
static bool read_integer(int fd, uint64_t *value)
{
    char line[LINE_SIZE];
    *value = 0;
    return fd == ABSENT || parse_digits(read_line(fd, line), value);
}

/* Reads "724 W 7810213855886 us" or "724 W", without strtod and its locale. NaN for all else. */
static double read_value(int fd, char unit)
{
    char line[LINE_SIZE];
    uint64_t whole;
    const char *text = read_line(fd, line);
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

static bool read_fields(const struct cray *cray, struct reading *out, struct reason *why_failed)
{
    bool complete = true;
    for (int field = 0; field < FIELD_COUNT; field++) {
        const struct counter *counter = &field_counters[field];
        out->fields[field] = read_value(cray->field_fds[field], counter->unit);
        if (isnan(out->fields[field]) && cray->field_fds[field] != ABSENT)
            complete = FAIL(why_failed, "pm_counters/%s gives no number", counter->file);
    }
    return complete;
}

/* False if an energy that was read had to be left out. */
static bool keep_energies_continuous(struct cray *cray, struct reading *reading, bool restarted,
                                     struct reason *why_not)
{
    bool all_kept = true;
    for (int field = NODE_ENERGY; field <= MEMORY_ENERGY; field++) {
        struct continuity *energy = &cray->energies[field];
        double *value = &reading->fields[field];
        /* A counter may start again a moment before or after `startup` says so. */
        energy->must_rejoin |= restarted || isless(*value + energy->offset, energy->last);
        if (isnan(*value))
            continue;
        if (energy->must_rejoin && !isnan(energy->last))
            energy->offset = energy->last - *value;
        else
            energy->last = *value + energy->offset;
        /* The step from the last record to this one is unknown, not 0. */
        *value = energy->must_rejoin ? NAN : energy->last;
        if (energy->must_rejoin)
            all_kept =
                FAIL(why_not, "pm_counters/%s has started again", field_counters[field].file);
        energy->must_rejoin = false;
    }
    return all_kept;
}

static enum read_status accept(struct cray *cray, struct reading *reading, bool complete,
                               uint64_t freshness, const uint64_t *startup,
                               struct reason *why_failed)
{
    bool restarted = startup && cray->knows_startup && *startup != cray->startup;
    if (startup) {
        cray->startup = *startup;
        cray->knows_startup = true;
    }
    /* Without `startup`, nothing says whether the energies go on from the last ones. */
    for (int field = NODE_ENERGY; !startup && field <= MEMORY_ENERGY; field++)
        reading->fields[field] = NAN;
    bool continuous = keep_energies_continuous(cray, reading, restarted, why_failed);

    cray->holds_reading = complete && cray->freshness_fd != ABSENT;
    cray->held_freshness = freshness;
    cray->held = *reading;
    for (int field = NODE_ENERGY; field <= MEMORY_ENERGY; field++)
        cray->held.fields[field] = cray->energies[field].last;
    return restarted ? READ_RESTARTED : complete && continuous ? READ_OK : READ_FAILED;
}

static bool still_holds(const struct cray *cray, uint64_t freshness)
{
    uint64_t startup;
    return cray->holds_reading && freshness == cray->held_freshness &&
           read_integer(cray->startup_fd, &startup) && startup == cray->startup;
}

static enum read_status cray_read(void *state, struct reading *out, struct reason *why_failed)
{
    struct cray *cray = state;
    for (int attempt = 0; attempt < MAX_TRIES; attempt++) {
        uint64_t before, after, startup;
        if (!read_integer(cray->freshness_fd, &before))
            continue;
        if (still_holds(cray, before)) {
            *out = cray->held;
            return READ_OK;
        }
        bool complete = read_fields(cray, out, why_failed);
        bool has_startup = read_integer(cray->startup_fd, &startup) ||
                           FAIL(why_failed, "pm_counters/startup gives no number");
        if (read_integer(cray->freshness_fd, &after) && after == before)
            return accept(cray, out, complete && has_startup, before, has_startup ? &startup : NULL,
                          why_failed);
    }
    for (int field = 0; field < FIELD_COUNT; field++)
        out->fields[field] = NAN;
    reason_set(why_failed, "pm_counters/freshness doesn't settle on a number");
    return READ_FAILED;
}

static void cray_close(void *state)
{
    struct cray *cray = state;
    for (int field = 0; field < FIELD_COUNT; field++)
        if (cray->field_fds[field] >= 0)
            close(cray->field_fds[field]);
    if (cray->freshness_fd >= 0)
        close(cray->freshness_fd);
    if (cray->startup_fd >= 0)
        close(cray->startup_fd);
    free(cray);
}

static int open_counter(const char *sysfs_root, const char *file, struct reason *why_not)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/cray/pm_counters/%s", sysfs_root, file);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0)
        return fd;
    int error = errno;
    reason_set(why_not, "can't open %s: %s", path, strerror(error));
    return error == ENOENT ? ABSENT : UNREADABLE;
}

static void *cray_open(const char *sysfs_root, struct reason *why_not)
{
    struct cray *cray = calloc(1, sizeof *cray);
    if (!cray) {
        reason_set(why_not, "out of memory");
        return NULL;
    }
    struct reason unused;
    cray->freshness_fd = open_counter(sysfs_root, "freshness", &unused);
    cray->startup_fd = open_counter(sysfs_root, "startup", &unused);
    for (int field = 0; field < FIELD_COUNT; field++) {
        cray->field_fds[field] = open_counter(sysfs_root, field_counters[field].file,
                                              field == NODE_ENERGY ? why_not : &unused);
        cray->energies[field].last = NAN;
    }
    if (cray->field_fds[NODE_ENERGY] >= 0 || cray->field_fds[NODE_POWER] >= 0)
        return cray;
    cray_close(cray);
    return NULL;
}

const struct energy_source cray_source = {"cray", cray_open, cray_read, cray_close};
