#include "choice.h"

#include "errors.h"
#include "families.h"
#include "forwarded.h"

#include <papi.h>
#include <sys/prctl.h>

/* Only starting events shows that they work: with no PMU, a query for them still succeeds. */
static bool try_events(const struct event_list *list, struct event_set *chosen,
                       struct reason *why_not)
{
    struct reason why_not_multiplexed;
    *chosen = (struct event_set){.list = *list};
    chosen->is_multiplexed = !event_set_start(chosen, why_not);
    if (chosen->is_multiplexed && !event_set_start(chosen, &why_not_multiplexed))
        return false;
    event_set_stop(chosen);
    if (chosen->is_multiplexed)
        diagnostic_print(LIBRARY_NAME, "the events take turns on this processor's counters, so "
                                       "counts are estimates, and poor ones under about 0.1 s");
    return true;
}

static bool names_are_known(const struct family_event *events)
{
    int code;
    for (; events->name; events++)
        if (PAPI_event_name_to_code(events->name, &code) != PAPI_OK)
            return false;
    return true;
}

static unsigned sve_bits(void)
{
    int setting = prctl(PR_SVE_GET_VL);
    return setting < 0 ? 128 : 8 * (unsigned)(setting & PR_SVE_VL_LEN_MASK);
}

static const char *override_name(enum quantity quantity)
{
    return quantity == QUANTITY_FLOPS ? FORWARDED("ROOFLINE_PAPI_FLOPS")
                                      : FORWARDED("ROOFLINE_PAPI_BYTES");
}

static bool add_override(struct event_list *list, enum quantity quantity, struct reason *why_not)
{
    const char *text = setting_text(override_name(quantity));
    return !text || event_list_parse(list, text, quantity, why_not) ||
           FAIL(why_not, "%s: %s", override_name(quantity), why_not->text);
}

static bool try_family(const struct family *family, struct event_list list,
                       struct event_set *chosen, struct reason *why_not)
{
    for (enum quantity quantity = QUANTITY_FLOPS; quantity <= QUANTITY_BYTES; quantity++)
        if (!setting_text(override_name(quantity)) &&
            !family_add_events(family, quantity, sve_bits(), &list, why_not))
            return false;
    return try_events(&list, chosen, why_not);
}

/* Only one native family is tried: an older one might start too, and miss the widest vectors. */
static bool try_families(const struct event_list *users_events, struct event_set *chosen,
                         struct reason *why_not)
{
    struct reason why_not_preset;
    bool tried_native = false;
    reason_set(why_not, "PAPI knows no flop and load/store events for this processor");
    for (const struct family *family = papi_families; family < papi_families + papi_family_count;
         family++) {
        if (family->is_preset) {
            if (try_family(family, *users_events, chosen, &why_not_preset))
                return true;
        } else if (!tried_native && names_are_known(family->flops) &&
                   names_are_known(family->accesses)) {
            tried_native = true;
            if (try_family(family, *users_events, chosen, why_not))
                return true;
        }
    }
    return FAIL(why_not, "%s. %s and %s together can name other events", why_not->text,
                override_name(QUANTITY_FLOPS), override_name(QUANTITY_BYTES));
}

bool choose_events(struct event_set *chosen, struct reason *why_not)
{
    struct event_list users_events = {0};
    if (!add_override(&users_events, QUANTITY_FLOPS, why_not) ||
        !add_override(&users_events, QUANTITY_BYTES, why_not))
        return false;
    bool are_all_named =
        setting_text(override_name(QUANTITY_FLOPS)) && setting_text(override_name(QUANTITY_BYTES));
    if (are_all_named ? try_events(&users_events, chosen, why_not)
                      : try_families(&users_events, chosen, why_not))
        return true;
    const PAPI_component_info_t *cpu = PAPI_get_component_info(CPU_COMPONENT);
    if (cpu && cpu->disabled)
        reason_set(why_not, "PAPI has disabled its %s component: %s", cpu->name,
                   cpu->disabled_reason);
    return false;
}
