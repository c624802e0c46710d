/* The events that count flops and memory accesses on each family of processors. */
#ifndef ROOFLINE_PAPI_FAMILIES_H
#define ROOFLINE_PAPI_FAMILIES_H

#include "event_list.h"

struct family_event {
    const char *name;
    /* Flops or accesses for each count. */
    unsigned weight;
    /* For flop events; 0 where the event doesn't tell. */
    unsigned operand_bytes;
    /* The weight and the operand size are for each 128 bits of the machine's SVE vectors. */
    bool scales_with_sve;
};

/* Each list ends with a NULL name. */
struct family {
    const char *name;
    const struct family_event *flops;
    const struct family_event *accesses;
    /* PAPI's own definitions: the last resort, whichever processor this is. */
    bool is_preset;
};

/* Most specific first: a processor's family is the first whose events it knows by name. */
extern const struct family papi_families[];
extern const size_t papi_family_count;

bool family_add_events(const struct family *family, enum quantity quantity, unsigned sve_bits,
                       struct event_list *list, struct reason *why_not);

#endif
