#include "traces.h"

#include "arch.h"
#include "cache.h"
#include "linux/modules.h"
#include "linux/space.h"

#include <string.h>

enum { BUCKET_BITS = 16 };

static struct trace_entry *_Atomic *buckets;
static struct trace_entry *newest;
/* Left over from a translation that failed before anything could refer to it. */
static struct translation *unused;
static atomic_ulong generation;

static const struct span everywhere = {0, UINTPTR_MAX};

bool traces_open(void)
{
    newest = NULL;
    unused = NULL;
    code_map_forget(everywhere);
    buckets = kernel_allocate(sizeof *buckets << BUCKET_BITS);
    return buckets != NULL;
}

/* Finding */

static struct trace_entry *_Atomic *bucket_of(struct place place)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    return &buckets[(place.address * MODE_COUNT + place.mode) * golden_ratio >> (64 - BUCKET_BITS)];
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

/* Suspecting */

static void suspect(struct trace_entry *entry)
{
    const struct translation *latest = entry->latest;
    entry->is_suspect = true;
    head_divert(latest->head, latest->head + latest->suspect_exit);
}

static void suspect_all_in(struct span span)
{
    if (span.end == 0)
        return;
    for (struct trace_entry *entry = newest; entry; entry = entry->older)
        if (span_holds(span, entry->place.address) && !entry->is_suspect)
            suspect(entry);
}

void traces_suspect(struct span span)
{
    suspect_all_in(code_map_forget(span));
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
                                  .older = newest};
    newest = entry;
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
    if (is_made && range->module && place.mode != MODE_RUNTIME)
        module_note_use_by_program(range->module);
    return is_made ? translation : NULL;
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
    return entry;
}

/* Changes that no thread in the cache has seen */

void traces_next_generation(void)
{
    generation++;
}

bool traces_suspect_unloaded(void)
{
    bool was_stale = false;
    const struct module *present = NULL;
    for (const struct trace_entry *entry = newest; entry; entry = entry->older) {
        const struct module *module = entry->latest->trace.module;
        if (entry->is_suspect || !module || module == present)
            continue;
        if (module_at(entry->place.address) == module)
            present = module;
        else
            was_stale = true;
    }
    traces_suspect(everywhere);
    return was_stale;
}

static bool is_stale(const struct trace_entry *entry)
{
    struct code_range range;
    return !entry->is_suspect && !entry->latest->checks_itself && !code_map_is_full() &&
           code_map_find(entry->place.address, generation, &range) &&
           !has_same_source(entry->latest, &range);
}

bool traces_suspect_rewritten(void)
{
    bool was_stale = false;
    struct span span = code_map_forget_rewritten();
    for (const struct trace_entry *entry = newest; entry && span.end != 0; entry = entry->older)
        was_stale |= span_holds(span, entry->place.address) && is_stale(entry);
    suspect_all_in(span);
    return was_stale;
}
