#include "settings.h"

#include "setting.h"
#include "sources/sysfs.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    DEFAULT_POLL_MS = 1000,
    MAX_POLL_MS = 3600000,
    IDLE_WATTS_PER_CPU = 1,
    FULL_WATTS_PER_CPU = 4,
    MAX_MODEL_WATTS = 1000000,
};

static bool read_source(struct settings *settings, struct reason *why_not)
{
    const char *names[1 + SOURCE_COUNT] = {"auto"};
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        names[1 + i] = energy_sources[i]->name;
    size_t choice = 0;
    bool known = setting_choice("PMMPI_SOURCE", names, 1 + SOURCE_COUNT, &choice, why_not);
    settings->source = choice == 0 ? NULL : energy_sources[choice - 1];
    return known;
}

static bool read_poll_period(struct settings *settings, struct reason *why_not)
{
    const char *text = setting_text("PMMPI_POLL_MS");
    uint64_t period;
    bool usable = parse_integer(text, &period) && period <= MAX_POLL_MS;
    settings->poll_ms = usable ? (int)period : DEFAULT_POLL_MS;
    return usable || !text ||
           FAIL(why_not, "PMMPI_POLL_MS=%.100s is not a whole number from 0 to %d; using %d", text,
                MAX_POLL_MS, DEFAULT_POLL_MS);
}

/* Leaves *watts if the variable is unset. */
static bool read_watts(const char *name, double *watts, struct reason *why_not)
{
    const char *text = setting_text(name);
    return !text || (parse_real(text, watts) && *watts >= 0 && *watts <= MAX_MODEL_WATTS) ||
           FAIL(why_not, "%s=%.100s is not a number from 0 to %d", name, text, MAX_MODEL_WATTS);
}

static bool read_model(struct settings *settings, struct reason *why_not)
{
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    long usual_idle = IDLE_WATTS_PER_CPU * cpus, usual_full = FULL_WATTS_PER_CPU * cpus;
    double idle = (double)usual_idle, full = (double)usual_full;
    bool usable = read_watts("PMMPI_MODEL_IDLE_W", &idle, why_not) &&
                  read_watts("PMMPI_MODEL_FULL_W", &full, why_not) &&
                  (idle <= full || FAIL(why_not, "PMMPI_MODEL_IDLE_W is above PMMPI_MODEL_FULL_W"));
    settings->request.model_idle_watts = usable ? idle : (double)usual_idle;
    settings->request.model_full_watts = usable ? full : (double)usual_full;
    return usable || FAIL(why_not, "%s; the model runs from %ld to %ld W", why_not->text,
                          usual_idle, usual_full);
}

static void name_node(struct settings *settings)
{
    struct utsname host;
    const char *name = setting_text("PMMPI_NODE_NAME");
    if (!name)
        name = uname(&host) == 0 ? host.nodename : "unknown";
    snprintf(settings->node_name, sizeof settings->node_name, "%s", name);
}

bool settings_read(struct settings *settings, struct reason *complaint)
{
    static bool (*const readers[])(struct settings *,
                                   struct reason *) = {read_source, read_poll_period, read_model};
    const char *root = setting_text("PMMPI_SYSFS_ROOT");
    settings->request =
        (struct source_request){.sysfs_root = root ? root : "/sys", .wanted = ALL_QUANTITIES};
    settings->simulated = sysfs_has(settings->request.sysfs_root, "simulated");
    name_node(settings);
    complaint->text[0] = '\0';
    for (size_t i = 0; i < sizeof readers / sizeof *readers; i++) {
        struct reason why;
        if (!readers[i](settings, &why))
            reason_set(complaint, "%s%s%s", complaint->text, complaint->text[0] ? ". " : "",
                       why.text);
    }
    return !complaint->text[0];
}
