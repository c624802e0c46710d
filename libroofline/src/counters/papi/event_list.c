#include "event_list.h"

#include <ctype.h>
#include <string.h>

__extension__ typedef unsigned __int128 wide_t;

#define BLANKS " \t\r\n"
#define MAX_WEIGHT (UINT64_C(1000000000) * WEIGHT_ONE)

/* An access with no arithmetic to go by is taken to move one double. */
enum { DEFAULT_ACCESS_BYTES = 8 };

struct event *event_list_entry(struct event_list *list, const char *name, size_t length,
                               struct reason *why_not)
{
    if (length == 0 || length >= sizeof list->events->name) {
        reason_set(why_not, "an event's name must have 1 to %zu characters",
                   sizeof list->events->name - 1);
        return NULL;
    }
    for (struct event *event = list->events; event < list->events + list->count; event++)
        if (strlen(event->name) == length && memcmp(event->name, name, length) == 0)
            return event;
    if (list->count == MAX_COUNTERS) {
        reason_set(why_not, "more than %d events are named", MAX_COUNTERS);
        return NULL;
    }
    struct event *event = &list->events[list->count++];
    *event = (struct event){0};
    memcpy(event->name, name, length);
    return event;
}

/* Not strtod, whose decimal point depends on the locale. Returns the text after it, or NULL. */
static const char *parse_weight(const char *text, uint64_t *weight)
{
    *weight = 0;
    for (; isdigit((unsigned char)*text) && *weight <= MAX_WEIGHT; text++)
        *weight = *weight * 10 + (uint64_t)(*text - '0') * WEIGHT_ONE;
    if (*text == '.') {
        text++;
        for (uint64_t place = WEIGHT_ONE / 10; isdigit((unsigned char)*text); place /= 10)
            *weight += (uint64_t)(*text++ - '0') * place;
    }
    return *weight > 0 && *weight <= MAX_WEIGHT ? text : NULL;
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, BLANKS);
}

bool event_list_parse(struct event_list *list, const char *text, enum quantity quantity,
                      struct reason *why_not)
{
    do {
        const char *name = skip_blanks(text);
        size_t length = strcspn(name, "*," BLANKS);
        uint64_t weight = WEIGHT_ONE;
        text = skip_blanks(name + length);
        if (*text == '*')
            text = parse_weight(skip_blanks(text + 1), &weight);
        text = text ? skip_blanks(text) : NULL;
        if (!text || (*text != ',' && *text != '\0'))
            return FAIL(why_not, "\"%.*s\" is not EVENT*weight with a weight from 0.000001 to 1e9",
                        (int)strcspn(name, ","), name);

        struct event *event = event_list_entry(list, name, length, why_not);
        if (!event)
            return false;
        *(quantity == QUANTITY_FLOPS ? &event->flops : &event->bytes) += weight;
    } while (*text++ == ',');
    return true;
}

static uint64_t whole_units(wide_t millionths)
{
    wide_t rounded = (millionths + WEIGHT_ONE / 2) / WEIGHT_ONE;
    return rounded > UINT64_MAX ? UINT64_MAX : (uint64_t)rounded;
}

struct work event_list_weigh(const struct event_list *list, const uint64_t counts[])
{
    wide_t flops = 0, bytes = 0, accesses = 0, operations = 0, operand_bytes = 0;
    for (int i = 0; i < list->count; i++) {
        const struct event *event = &list->events[i];
        flops += (wide_t)counts[i] * event->flops;
        bytes += (wide_t)counts[i] * event->bytes;
        accesses += (wide_t)counts[i] * event->accesses;
        operations += event->operand_bytes ? counts[i] : 0;
        operand_bytes += (wide_t)counts[i] * event->operand_bytes;
    }
    /* Loads and stores are taken to be as wide as the arithmetic's mean operand. */
    wide_t width = operations ? operand_bytes * WEIGHT_ONE / operations
                              : (wide_t)DEFAULT_ACCESS_BYTES * WEIGHT_ONE;
    return (struct work){
        .flops = whole_units(flops),
        .bytes = whole_units(bytes + accesses * width / WEIGHT_ONE),
    };
}
