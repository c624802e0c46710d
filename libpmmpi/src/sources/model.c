/* An estimate: the node's power runs in a straight line from idle to full with its CPUs' use. */
#include "source.h"

#include "clock.h"
#include "cpu_ticks.h"
#include "sysfs.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Five of the kernel's ticks. The file is also costly to make on a node with many CPUs. */
enum { REFRESH_MS = 50 };

struct model {
    struct sysfs_file *stat;
    double idle_watts;
    double full_watts;
    struct cpu_ticks ticks;
    uint64_t ticks_ns;
    double watts;
    double joules;
    uint64_t joules_ns;
};

/* The kernel's counts can step back a little. */
static double increase(uint64_t before, uint64_t now)
{
    return now > before ? (double)(now - before) : 0;
}

static bool update_power(struct model *model, uint64_t now_ns)
{
    char text[256];
    struct cpu_ticks now;
    const char *line = sysfs_reread(model->stat, text, sizeof text);
    if (!line || !cpu_ticks_parse(line, &now))
        return false;
    double busy = increase(model->ticks.busy, now.busy);
    double all = busy + increase(model->ticks.idle, now.idle);
    if (all > 0)
        model->watts = model->idle_watts + (model->full_watts - model->idle_watts) * busy / all;
    model->ticks = now;
    model->ticks_ns = now_ns;
    return true;
}

static enum read_status model_read(void *state, uint64_t now_ns, struct measurement *out,
                                   struct reason *why_failed)
{
    struct model *model = state;
    double *fields = out->reading.fields;
    if (now_ns - model->ticks_ns >= REFRESH_MS * NS_PER_MS && !update_power(model, now_ns)) {
        fields[NODE_POWER] = fields[NODE_ENERGY] = NAN;
        reason_set(why_failed, "/proc/stat gives no CPU times");
        return READ_FAILED;
    }
    model->joules += model->watts * (double)(now_ns - model->joules_ns) / NS_PER_SECOND;
    model->joules_ns = now_ns;
    fields[NODE_POWER] = model->watts;
    fields[NODE_ENERGY] = model->joules;
    return READ_OK;
}

static void model_close(void *state)
{
    struct model *model = state;
    sysfs_close(model->stat);
    free(model);
}

static void *model_open(const struct source_request *request, struct source_offer *offer,
                        struct reason *why_not)
{
    struct model *model = malloc(sizeof *model);
    if (!model) {
        reason_set(why_not, "out of memory");
        return NULL;
    }
    *model = (struct model){.stat = sysfs_open("/proc", "stat"),
                            .idle_watts = request->model_idle_watts,
                            .full_watts = request->model_full_watts,
                            .watts = request->model_idle_watts,
                            .joules_ns = request->now_ns};
    reason_set(why_not, "/proc/stat: %s", model->stat ? "it has no CPU times" : strerror(errno));
    /* Until the first refresh, the power is the mean since the node started. */
    if (!update_power(model, model->joules_ns)) {
        model_close(model);
        return NULL;
    }
    offer->quantities = QUANTITY(NODE_POWER) | QUANTITY(NODE_ENERGY);
    offer->refresh_ms = REFRESH_MS;
    return model;
}

const struct energy_source model_source = {.name = "model",
                                           .open = model_open,
                                           .read = model_read,
                                           .close = model_close,
                                           .is_estimate = true};
