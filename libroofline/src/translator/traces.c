#include "traces.h"

#include "arch.h"
#include "cache.h"
#include "linux/kernel.h"
#include "linux/modules.h"
#include "linux/page_faults.h"

#include <string.h>

enum { BUCKET_BITS = 17, AREA_COUNT = 4096, AREA_BYTES = 64 * 1024, MAX_TRACES_AHEAD = 64 };

static struct trace_entry *_Atomic *buckets;
/* Entries by where their code lies, so that unloading a library need not go through them all. */
static struct trace_entry *areas[AREA_COUNT];
/* Left over from a translation that failed before anything could refer to it. */
static struct translation *unused;
static atomic_ulong generation;

static const struct span everywhere = {0, UINTPTR_MAX};

bool traces_open(void)
{
    memset(areas, 0, sizeof areas);
    unused = NULL;
    code_map_forget(everywhere);
    buckets = kernel_allocate(sizeof *buckets << BUCKET_BITS);
    if (buckets)
        prefault((uintptr_t)buckets, sizeof *buckets << BUCKET_BITS, true);
    return buckets != NULL;
}

/* Finding */

/* Neighbouring code has neighbouring buckets, which are then likely to be in the processor's cache.
 */
static struct trace_entry *_Atomic *bucket_of(struct place place)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uintptr_t word = place.address / 4;
    uint64_t start = ((word >> BUCKET_BITS) * MODE_COUNT + place.mode) * golden_ratio;
    return &buckets[(word + (start >> (64 - BUCKET_BITS))) % (1 << BUCKET_BITS)];
}

static struct trace_entry *find_entry(struct place place)
{
    struct trace_entry *entry = *bucket_of(place);
    while (entry && (entry->place.address != place.address || entry->place.mode != place.mode))
        entry = entry->next_in_bucket;
    return entry;
}

const struct trace_entry *traces_find(struct place place)
{
    struct trace_entry *entry = find_entry(place);
    return entry && !entry->is_suspect ? entry : NULL;
}

static struct trace_entry **area_of(uintptr_t address)
{
    return &areas[address / AREA_BYTES % AREA_COUNT];
}

/* Visits the entries in `span` that aren't suspect. True if any visit returns true. */
static bool visit_all_in(struct span span, bool (*visit)(struct trace_entry *))
{
    bool result = false;
    size_t count = span.end == 0 ? 0 : (span.end - 1) / AREA_BYTES - span.start / AREA_BYTES + 1;
    for (size_t i = 0; i < count && i < AREA_COUNT; i++)
        for (struct trace_entry *entry = *area_of(span.start + i * AREA_BYTES); entry;
             entry = entry->next_in_area)
            if (span_holds(span, entry->place.address) && !entry->is_suspect)
                result |= visit(entry);
    return result;
}

/* Suspecting */

static bool suspect(struct trace_entry *entry)
{
    entry->is_suspect = true;
    head_suspect(entry->latest);
    return true;
}

void traces_suspect(struct span span)
{
    visit_all_in(code_map_forget(span), suspect);
}

/* Making and restoring */

static struct trace_entry *add_entry(const struct translation *translation)
{
    struct place place = translation->trace.place;
    struct trace_entry *entry = cache_allocate(sizeof *entry);
    if (!entry)
        return NULL;
    *entry = (struct trace_entry){.place = place,
                                  .entry_pc = translation->head,
                                  .latest = translation,
                                  .next_in_bucket = *bucket_of(place),
                                  .next_in_area = *area_of(place.address)};
    *area_of(place.address) = entry;
    atomic_store_explicit(bucket_of(place), entry, memory_order_release);
    return entry;
}

static void replace(struct trace_entry *entry, const struct translation *translation)
{
    suspect(entry);
    entry->latest = translation;
    head_divert(entry->entry_pc, translation->head);
    entry->is_suspect = false;
}

static bool has_same_source(const struct translation *translation, const struct code_range *range)
{
    uintptr_t start = translation->trace.place.address;
    return start + translation->source_length <= range->code_end &&
           (translation->source_length == 0 ||
            memcmp(translation->source, at_address(start), translation->source_length) == 0);
}

static bool is_still_true(const struct translation *translation, const struct code_range *range)
{
    uintptr_t end = translation->trace.place.address + translation->source_length;
    bool will_stay_true = translation->checks_itself || translation->source_length == 0 ||
                          (range->is_stable && end <= range->span.end);
    return translation->trace.module == range->module && will_stay_true &&
           has_same_source(translation, range);
}

static void restore(struct trace_entry *entry)
{
    if (!entry->is_suspect)
        return;
    head_restore(entry->latest);
    entry->is_suspect = false;
}

static const struct translation *make_translation(struct place place,
                                                  const struct code_range *range,
                                                  const struct translation *earlier)
{
    struct translation *translation = unused ? unused : cache_allocate(sizeof *translation);
    if (!translation)
        return NULL;
    *translation = (struct translation){.trace = {.place = place, .module = range->module},
                                        .held_counter = NO_COUNTER,
                                        .role = range->role};
    bool is_made = translate(translation, range, earlier);
    unused = is_made || translation->trace.instructions ? NULL : translation;
    return is_made ? translation : NULL;
}

/* What is sure to run next is translated at once, which spares it a visit to the dispatcher. */
static void translate_ahead(const struct translation *from, const struct code_range *range)
{
    for (int i = 0; i < MAX_TRACES_AHEAD && range->is_stable && from->only_link != 0; i++) {
        const struct trace *trace = &from->trace;
        struct place place = {trace_target_of(trace, trace->instruction_count - 1),
                              trace->place.mode};
        if (!span_holds(range->span, place.address))
            return;
        const struct trace_entry *entry = find_entry(place);
        const struct translation *next = entry ? NULL : make_translation(place, range, NULL);
        entry = next ? add_entry(next) : entry;
        if (entry)
            link_set(from, from->head + from->only_link, entry);
        if (!entry || !next)
            return;
        from = next;
    }
}

const struct trace_entry *traces_obtain(struct place place, enum detach_cause *why_not)
{
    if (code_map_is_full())
        traces_suspect(everywhere);
    cache_shortage(DETACH_CACHE_FULL);
    struct code_range range;
    if (!code_map_find(place.address, generation, &range)) {
        *why_not = cache_shortage(DETACH_UNREADABLE_CODE);
        return NULL;
    }
    struct trace_entry *entry = find_entry(place);
    if (entry && is_still_true(entry->latest, &range)) {
        restore(entry);
        return entry;
    }
    const struct translation *translation =
        make_translation(place, &range, entry ? entry->latest : NULL);
    if (translation && entry)
        replace(entry, translation);
    else
        entry = translation ? add_entry(translation) : NULL;
    *why_not = cache_shortage(DETACH_INSTRUCTION);
    if (translation && entry)
        translate_ahead(translation, &range);
    return entry;
}

/* Changes that no thread in the cache has seen */

void traces_next_generation(void)
{
    generation++;
}

static bool has_other_module(struct trace_entry *entry)
{
    const struct module *module = entry->latest->trace.module;
    return module && module_is_replaced(module) && module_at(entry->place.address) != module;
}

bool traces_suspect_unloaded(void)
{
    bool was_stale = visit_all_in(everywhere, has_other_module);
    traces_suspect(everywhere);
    return was_stale;
}

static bool has_other_source(struct trace_entry *entry)
{
    struct code_range range;
    return !entry->latest->checks_itself && !code_map_is_full() &&
           code_map_find(entry->place.address, generation, &range) &&
           !has_same_source(entry->latest, &range);
}

bool traces_suspect_rewritten(void)
{
    struct span span = code_map_forget_rewritten();
    bool was_stale = visit_all_in(span, has_other_source);
    visit_all_in(span, suspect);
    return was_stale;
}
