/*
 * libpmmpi's sources, on a made-up /sys.
 *
 * The input is text, as in tests/libpmmpi/trees: a line names a folder, and an indented one gives
 * a file's name and its contents. At a line of "=" and at the end, each source takes a reading.
 */
#include "fuzz.h"
#include "scratch.h"

#include "clock.h"
#include "node/node_meter.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>

static const struct energy_source *const sources[] = {&cray_source, &powercap_source, &perf_source,
                                                      &hwmon_source};
enum { SOURCES = sizeof sources / sizeof(void *) };

struct node {
    const char *root;
    struct node_meter meter;
    bool is_open;
    struct measurement first;
};

/* The linker sends perf_event_open here, so that no made-up event reaches the kernel. */
long __wrap_syscall(long number, ...);
long __wrap_syscall(long number, ...)
{
    (void)number;
    return open("/dev/zero", O_RDONLY);
}

/* Missing, or else a number that a meter could give. */
static void check_power(double watts)
{
    REQUIRE(isnan(watts) || (isfinite(watts) && watts >= 0));
}

/* A run of the target takes far less than a day, and no node draws a megawatt. */
static void check_energy(double joules, double *first)
{
    *first = *first == 0 && joules > 0 ? joules : *first;
    REQUIRE(isnan(joules) || (isfinite(joules) && joules - *first < 86400 * 1e6));
}

static void check_measurement(struct node *node, const struct measurement *now)
{
    const double *fields = now->reading.fields;
    for (int field = NODE_POWER; field <= MEMORY_POWER; field++)
        check_power(fields[field]);
    for (int field = NODE_ENERGY; field <= MEMORY_ENERGY; field++)
        check_energy(fields[field], &node->first.reading.fields[field]);
    REQUIRE(!isinf(fields[SOCKET0_TEMPERATURE]) && !isinf(fields[SOCKET1_TEMPERATURE]));
    for (int i = 0; i < node->meter.accelerator_count; i++) {
        check_power(now->accelerators[i].watts);
        check_energy(now->accelerators[i].joules, &node->first.accelerators[i].joules);
    }
}

static void take_reading(struct node *node, const struct energy_source *source)
{
    struct reason why = {""};
    struct settings settings = {.source = source,
                                .request = {.sysfs_root = node->root, .wanted = ALL_QUANTITIES}};
    node->is_open = node->is_open || node_meter_open(&node->meter, &settings, monotonic_ns(), &why);
    if (!node->is_open) {
        REQUIRE(why.text[0] != '\0');
        return;
    }
    struct measurement now;
    node_meter_poll(&node->meter, monotonic_ns());
    enum read_status status = node_meter_read(&node->meter, monotonic_ns(), &now, &why);
    check_measurement(node, &now);
    TELL("%s reads with status %d\n", source->name, status);
}

static void take_readings(struct node nodes[])
{
    for (int i = 0; i < SOURCES; i++)
        take_reading(&nodes[i], sources[i]);
}

static void write_counter(const char *folder, char *line)
{
    char path[512];
    line += strspn(line, " ");
    snprintf(path, sizeof path, "%s%s", folder, strsep(&line, " "));
    scratch_write(path, line, line ? strlen(line) : 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct node nodes[SOURCES];
    const char *root = scratch_begin(), *folder = "";
    for (int i = 0; i < SOURCES; i++)
        nodes[i] = (struct node){.root = root};

    char *text = strndup((const char *)data, size), *rest = text;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (line[0] == ' ')
            write_counter(folder, line);
        else if (line[0] == '=')
            take_readings(nodes);
        else
            folder = line;
    }
    take_readings(nodes);

    for (int i = 0; i < SOURCES; i++)
        node_meter_close(&nodes[i].meter);
    free(text);
    scratch_end();
    return 0;
}
