/* The caller's numbers, written as given. */
#include "counters.h"

static bool manual_open(struct reason *why_not)
{
    (void)why_not;
    return true;
}

static void *manual_open_thread(struct reason *why_not)
{
    static char no_state;
    (void)why_not;
    return &no_state;
}

static bool manual_begin(void *thread, struct counter_mark *mark)
{
    (void)thread, (void)mark;
    return true;
}

static bool manual_end(void *thread, const struct counter_mark *mark, struct work *work)
{
    (void)thread, (void)mark, (void)work;
    return true;
}

static void manual_close_thread(void *thread)
{
    (void)thread;
}

const struct counter_backend manual_counters = {
    .row_type = "APP",
    .takes_callers_numbers = true,
    .open = manual_open,
    .open_thread = manual_open_thread,
    .begin = manual_begin,
    .end = manual_end,
    .close_thread = manual_close_thread,
};
