#include "node_meter.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

/* A NaN that spells "est", so that a log which has lost its metadata still shows an estimate. */
static const uint64_t estimate_mark = UINT64_C(0x7ff8000000657374);

static void add_reason(struct reason *list, const char *source, const struct reason *why)
{
    reason_set(list, "%s%s%s: %s", list->text, list->text[0] ? "; " : "", source, why->text);
}

static void take(struct node_meter *meter, struct open_source opened, unsigned *wanted)
{
    struct source_offer *offer = &opened.offer;
    if (offer->accelerator_count > MAX_ACCELERATORS - meter->accelerator_count)
        offer->accelerator_count = MAX_ACCELERATORS - meter->accelerator_count;
    offer->quantities &= *wanted;
    *wanted &= ~offer->quantities;
    meter->sources[meter->source_count++] = opened;
    for (int i = 0; i < offer->accelerator_count; i++)
        meter->accelerator_ids[meter->accelerator_count++] = offer->accelerator_ids[i];
    meter->needs_polling |= offer->needs_polling;
    meter->is_estimate |= opened.source->is_estimate;
    if (offer->refresh_ms > meter->refresh_ms)
        meter->refresh_ms = offer->refresh_ms;
    if (offer->refresh_ms > 0 &&
        (!meter->shortest_refresh_ms || offer->refresh_ms < meter->shortest_refresh_ms))
        meter->shortest_refresh_ms = offer->refresh_ms;
}

bool node_meter_open(struct node_meter *meter, const struct settings *settings, uint64_t now_ns,
                     struct reason *why_not)
{
    struct source_request request = settings->request;
    struct reason absent = {""};
    request.now_ns = now_ns;
    *meter = (struct node_meter){0};
    why_not->text[0] = '\0';
    for (size_t i = 0; i < SOURCE_COUNT; i++) {
        struct open_source opened = {.source = energy_sources[i]};
        if (settings->source ? opened.source != settings->source : opened.source->is_estimate)
            continue;
        struct reason why;
        opened.state = opened.source->open(&request, &opened.offer, &why);
        if (opened.state)
            take(meter, opened, &request.wanted);
        if (opened.offer.is_partial)
            meter->partial_source = opened.source;
        meter->was_denied |= opened.offer.denied;
        add_reason(opened.offer.denied ? why_not : &absent, opened.source->name, &why);
    }
    /* Thermometers alone are no reason to log, unless their source was asked for. */
    if (node_meter_source_of(meter, settings->source ? ALL_QUANTITIES : ~TEMPERATURES))
        return true;
    node_meter_close(meter);
    reason_set(why_not, "%s%s%s", why_not->text, why_not->text[0] && absent.text[0] ? "; " : "",
               absent.text);
    return false;
}

const struct open_source *node_meter_source_of(const struct node_meter *meter, unsigned quantities)
{
    for (int i = 0; i < meter->source_count; i++)
        if (meter->sources[i].offer.quantities & quantities)
            return &meter->sources[i];
    return NULL;
}

enum read_status node_meter_read(struct node_meter *meter, uint64_t now_ns, struct measurement *out,
                                 struct reason *why_failed)
{
    enum read_status gravest = READ_OK;
    struct accelerator_reading *accelerators = out->accelerators;
    for (int field = 0; field < FIELD_COUNT; field++)
        out->reading.fields[field] = NAN;
    out->follows_gap = false;
    for (int i = 0; i < meter->source_count; i++) {
        const struct open_source *opened = &meter->sources[i];
        struct measurement part;
        part.follows_gap = false;
        struct reason why;
        enum read_status status = opened->source->read(opened->state, now_ns, &part, &why);
        out->follows_gap |= part.follows_gap;
        if (status > gravest) {
            gravest = status;
            *why_failed = why;
        }
        for (int field = 0; field < FIELD_COUNT; field++)
            if (opened->offer.quantities & QUANTITY(field))
                out->reading.fields[field] = part.reading.fields[field];
        for (int n = 0; n < opened->offer.accelerator_count; n++)
            *accelerators++ = part.accelerators[n];
    }
    if (meter->is_estimate)
        memcpy(&out->reading.fields[CPU_ENERGY], &estimate_mark, sizeof estimate_mark);
    return gravest;
}

void node_meter_poll(struct node_meter *meter, uint64_t now_ns)
{
    for (int i = 0; i < meter->source_count; i++)
        if (meter->sources[i].offer.needs_polling)
            meter->sources[i].source->poll(meter->sources[i].state, now_ns);
}

void node_meter_close(struct node_meter *meter)
{
    for (int i = 0; i < meter->source_count; i++)
        meter->sources[i].source->close(meter->sources[i].state);
    meter->source_count = 0;
}
