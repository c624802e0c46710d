#include "counters.h"

#include "cache.h"
#include "clients.h"
#include "context.h"

#include <string.h>

enum { COUNTERS_COMPARED_AT_ONCE = 32, COUNTERS_PER_CARD = 512, COUNTERS_PER_CHUNK = 4096 };

enum { LONGEST_COLLECTING_NS = 250 * 1000 * 1000 };

/* A context is followed by as many of these as the counters need. */
struct chunk {
    volatile uint64_t values[COUNTERS_PER_CHUNK];
    /* The values that clients have been told of. */
    uint64_t collected[COUNTERS_PER_CHUNK];
};

static struct space descriptions;
static atomic_size_t counter_count;

/* Making */

bool counters_open(void)
{
    return space_open(&descriptions, 1);
}

void counters_forget(void)
{
    counter_count = 0;
}

static size_t chunks_for(size_t count)
{
    return (count + COUNTERS_PER_CHUNK - 1) / COUNTERS_PER_CHUNK;
}

static size_t chunk_offset(size_t chunk)
{
    return sizeof(struct context) + chunk * sizeof(struct chunk);
}

static size_t context_bytes_for(size_t count)
{
    return chunk_offset(chunks_for(count));
}

size_t counters_context_bytes(void)
{
    return context_bytes_for(counter_count);
}

static bool make_room(size_t count)
{
    if (!space_grow_resident(&descriptions, count * sizeof(struct counter)))
        return false;
    if (count % COUNTERS_PER_CHUNK != 1)
        return true;
    for (struct context *context = NULL; (context = translator_next_context(context));)
        if (!space_grow(&context->space, context_bytes_for(count)))
            return false;
    return true;
}

counter_id counter_add(struct counter counter)
{
    size_t number = counter_count;
    if (!cache_charge(sizeof counter) || !(make_room(number + 1) || cache_lacks_memory()))
        return NO_COUNTER;
    ((struct counter *)at_address(descriptions.start))[number] = counter;
    atomic_store_explicit(&counter_count, number + 1, memory_order_release);
    return (counter_id)number;
}

/* Finding */

size_t counter_offset(counter_id counter)
{
    return chunk_offset(counter / COUNTERS_PER_CHUNK) + offsetof(struct chunk, values) +
           counter % COUNTERS_PER_CHUNK * sizeof(uint64_t);
}

size_t card_offset(counter_id counter)
{
    return offsetof(struct context, cards) + counter / COUNTERS_PER_CARD % CARD_COUNT;
}

volatile uint64_t *counter_in(struct context *context, counter_id counter)
{
    return at_address((uintptr_t)context + counter_offset(counter));
}

void counter_change(struct context *context, counter_id counter, int amount)
{
    if (counter == NO_COUNTER)
        return;
    *((volatile uint8_t *)context + card_offset(counter)) = CARD_MARKED;
    *counter_in(context, counter) += (uint64_t)amount;
}

size_t translator_counter_count(void)
{
    return counter_count;
}

const struct counter *translator_counter(size_t number)
{
    return (const struct counter *)at_address(descriptions.start) + number;
}

uint64_t translator_counter_total(size_t number)
{
    uint64_t total = 0;
    for (struct context *context = NULL; (context = translator_next_context(context));)
        total += *counter_in(context, (counter_id)number);
    return total;
}

/* Collecting */

static void collect_group(struct context *context, size_t first)
{
    struct chunk *chunk = at_address((uintptr_t)context + chunk_offset(first / COUNTERS_PER_CHUNK));
    volatile uint64_t *values = &chunk->values[first % COUNTERS_PER_CHUNK];
    uint64_t *collected = &chunk->collected[first % COUNTERS_PER_CHUNK];
    if (memcmp((const void *)values, collected, COUNTERS_COMPARED_AT_ONCE * sizeof *values) == 0)
        return;
    for (size_t i = 0; i < COUNTERS_COMPARED_AT_ONCE; i++) {
        uint64_t value = values[i];
        if (value != collected[i])
            clients_on_count(context, translator_counter(first + i),
                             (int64_t)(value - collected[i]));
        collected[i] = value;
    }
}

static void collect_card(struct context *context, size_t card)
{
    for (; card * COUNTERS_PER_CARD < counter_count; card += CARD_COUNT)
        for (size_t i = 0; i < COUNTERS_PER_CARD; i += COUNTERS_COMPARED_AT_ONCE)
            collect_group(context, card * COUNTERS_PER_CARD + i);
}

static void collect(struct context *context, bool clears_cards)
{
    uint8_t *card = context->cards, *end = card + CARD_COUNT;
    for (; (card = memchr(card, CARD_MARKED, (size_t)(end - card))); card++) {
        collect_card(context, (size_t)(card - context->cards));
        if (clears_cards)
            *card = 0;
    }
}

void translator_collect(struct context *context)
{
    lock_take(&context->collecting);
    collect(context, false);
    lock_release(&context->collecting);
}

bool translator_collect_and_hold(struct context *context)
{
    if (!lock_take_within(&context->collecting, LONGEST_COLLECTING_NS))
        return false;
    collect(context, false);
    return true;
}

void translator_allow_collecting(struct context *context)
{
    lock_release(&context->collecting);
}

void counters_collect_own(struct context *context)
{
    lock_take(&context->collecting);
    collect(context, true);
    lock_release(&context->collecting);
}
