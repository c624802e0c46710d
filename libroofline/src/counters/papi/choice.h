/* Chooses what PAPI counts: the user's events, those of the processor's family, or presets. */
#ifndef ROOFLINE_PAPI_CHOICE_H
#define ROOFLINE_PAPI_CHOICE_H

#include "event_set.h"

/* Gives a set that has been seen to start, and is not running. */
bool choose_events(struct event_set *chosen, struct reason *why_not);

#endif
