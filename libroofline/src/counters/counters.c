#include "counters.h"

#include "errors.h"
#include "forwarded.h"
#include "setup.h"
#include "traffic/traffic.h"

enum choice { AUTO, PAPI, EXACT, MANUAL, BEST, CHOICE_COUNT };

static const char *const choice_names[CHOICE_COUNT] = {"auto", "papi", "exact", "manual", "best"};

/* NULL where this build lacks the back end. PAPI's comes with the setup. */
static const struct counter_backend *backends[CHOICE_COUNT] = {
#ifdef ROOFLINE_HAVE_EXACT
    [EXACT] = &exact_counters,
#endif
    [MANUAL] = &manual_counters,
};

static bool open_backend(size_t choice, struct reason *why_not)
{
    if (!backends[choice])
        return FAIL(why_not, "this build of libroofline has no %s back end", choice_names[choice]);
    return backends[choice]->open(why_not);
}

static void open_traffic(const struct setup *setup)
{
    struct text caches = {0};
    setup->describe_caches(&caches);
    traffic_open(caches.out_of_memory ? NULL : caches.data, false);
    text_free(&caches);
}

/* Traffic is simulated from the addresses that exact counting sees. `best` still prefers PAPI. */
static size_t choice_for_traffic(const struct setup *setup, size_t choice)
{
    if (choice == BEST || !traffic_is_wanted())
        return choice;
    if (!backends[EXACT] || choice == PAPI || choice == MANUAL) {
        error_report("ROOFLINE_TRAFFIC needs exact counts, %s; no traffic is simulated",
                     backends[EXACT] ? "and ROOFLINE_COUNTERS asks for others"
                                     : "which this build lacks");
        return choice;
    }
    open_traffic(setup);
    return EXACT;
}

const struct counter_backend *counters_choose(const struct setup *setup, struct reason *hint)
{
    struct reason why;
    backends[PAPI] = setup->papi;
    size_t choice = setup->counts_by_default ? BEST : AUTO;
    if (!setting_choice(FORWARDED("ROOFLINE_COUNTERS"), choice_names, CHOICE_COUNT, &choice, &why))
        error_report("%s", why.text);

    if (choice == BEST && setup->prefers_exact && backends[EXACT])
        choice = EXACT;
    choice = choice_for_traffic(setup, choice);
    hint->text[0] = '\0';
    bool is_left_to_us = choice == AUTO || choice == BEST;
    size_t wanted = is_left_to_us ? PAPI : choice;
    if (open_backend(wanted, &why))
        return backends[wanted];
    if (choice == BEST && backends[EXACT] && traffic_is_wanted())
        open_traffic(setup);
    if (choice == BEST && open_backend(EXACT, &why))
        return backends[EXACT];

    bool names_events = setting_text(FORWARDED("ROOFLINE_PAPI_FLOPS")) ||
                        setting_text(FORWARDED("ROOFLINE_PAPI_BYTES"));
    if (is_left_to_us && !names_events)
        *hint = why;
    else
        error_report("%s; using the caller's numbers", why.text);
    return &manual_counters;
}

void counters_abandon_after_fork(void)
{
    for (size_t i = 0; i < CHOICE_COUNT; i++)
        if (backends[i] && backends[i]->abandon_after_fork)
            backends[i]->abandon_after_fork();
}
