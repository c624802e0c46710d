/*
 * The counters that copies add to. Every context has its own of each, after its end.
 *
 * A card is a byte that stands for several counters. Copies mark it, so that collecting need only
 * look at the counters of code that has run. The cards are used round and round, so that the search
 * for marked ones takes no longer as the cache grows.
 */
#ifndef ROOFLINE_TRANSLATOR_COUNTERS_H
#define ROOFLINE_TRANSLATOR_COUNTERS_H

#include "translator/client.h"

typedef uint32_t counter_id;
#define NO_COUNTER UINT32_MAX

enum { CARD_MARKED = 1 };

/* These three need the cache locked. */
bool counters_open(void);
/* NO_COUNTER if there is no room. */
counter_id counter_add(struct counter counter);
/* What a context has to span for the counters that there are. */
size_t counters_context_bytes(void);

/* In a forked child. */
void counters_forget(void);

/* Both are from the start of a context. */
size_t counter_offset(counter_id counter);
size_t card_offset(counter_id counter);

volatile uint64_t *counter_in(struct context *context, counter_id counter);

/* In the context's own thread. Does nothing for NO_COUNTER. */
void counter_change(struct context *context, counter_id counter, int amount);

/*
 * As translator_collect(), in the context's own thread while that is out of the cache. Only then
 * can the cards be cleared, which makes the next collection quick.
 */
void counters_collect_own(struct context *context);

#endif
