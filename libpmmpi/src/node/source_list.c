#include "source_list.h"

#include "clock.h"
#include "host_state.h"
#include "message.h"
#include "node_meter.h"

static void print_parts(FILE *out, const struct source_offer *offer)
{
    const char *separator = "";
    for (int part = 0; part < PART_COUNT; part++) {
        if (!(offer->quantities & node_parts[part].quantities))
            continue;
        fprintf(out, "%s%s", separator, node_parts[part].name);
        if (node_parts[part].quantities == ACCELERATORS)
            fprintf(out, " (%d)", offer->accelerator_count);
        separator = ", ";
    }
}

static void print_source(FILE *out, const struct energy_source *source,
                         const struct source_request *request)
{
    struct source_offer offer = {0};
    struct measurement unused;
    struct reason why;
    void *state = source->open(request, &offer, &why);
    fprintf(out, "%-9s %-12s ", source->name, state ? "available" : "unavailable");
    if (!state) {
        fprintf(out, "%s\n", why.text);
        return;
    }
    print_parts(out, &offer);
    if (source->is_estimate)
        fprintf(out, ": an estimate from %g W idle to %g W, used only with PMMPI_SOURCE=model",
                request->model_idle_watts, request->model_full_watts);
    if (offer.denied || source->read(state, request->now_ns, &unused, &why) != READ_OK)
        fprintf(out, "; but %s", why.text);
    fprintf(out, "\n");
    source->close(state);
}

static void print_choice(FILE *out, const struct settings *settings)
{
    struct node_meter meter;
    struct reason unused;
    fprintf(out, "\nWith PMMPI_SOURCE=%s this node logs",
            settings->source ? settings->source->name : "auto");
    if (!node_meter_open(&meter, settings, monotonic_ns(), &unused)) {
        fprintf(out, " nothing.\n");
        return;
    }
    for (int i = 0; i < meter.source_count; i++) {
        fprintf(out, "%s ", i > 0 ? ";" : ":");
        print_parts(out, &meter.sources[i].offer);
        fprintf(out, " from %s", meter.sources[i].source->name);
    }
    fprintf(out, "%s.\n",
            meter.is_estimate     ? " (an ESTIMATE)"
            : settings->simulated ? " (SIMULATED counters)"
                                  : "");
    node_meter_close(&meter);
}

void list_sources(FILE *out)
{
    struct host_state host;
    struct settings settings;
    struct reason complaint;
    host_state_save(&host);
    if (!settings_read(&settings, &complaint))
        SAY("%s.", complaint.text);
    settings.request.now_ns = monotonic_ns();
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        print_source(out, energy_sources[i], &settings.request);
    print_choice(out, &settings);
    host_state_restore(&host);
}
