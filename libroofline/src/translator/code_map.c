#include "code_map.h"

#include "linux/mappings.h"
#include "linux/modules.h"

enum { MAX_RANGES = 1024 };

static struct entry {
    struct code_range range;
    /* Stable until one of its pages is written to. */
    bool is_watched;
    unsigned long generation;
} entries[MAX_RANGES];
static size_t entry_count;

/* Learning */

static bool learn(uintptr_t address, struct entry *entry)
{
    struct code_mapping mapping;
    if (!mappings_find_code(address, &mapping))
        return false;
    /* Code that is in no module was made by the program, and a runtime may call it back. */
    struct code_range range = {mapping.span, mapping.code_end, NULL, ROLE_PROGRAM, mapping.is_vdso};
    struct elf_image image;
    if (elf_image_read(mapping.file, &image) && elf_image_has_code_at(&image, address)) {
        range.module = module_learn(&image, mapping.path);
        if (!range.module)
            return false;
        range.role = range.module->role;
    }
    bool is_watched = range.module && !mapping.may_be_written && !mapping.is_vdso &&
                      !pagemap_narrow_to_like_pages(&range.span, address);
    range.is_stable |= is_watched;
    *entry = (struct entry){range, is_watched, 0};
    return true;
}

bool code_map_find(uintptr_t address, unsigned long generation, struct code_range *range)
{
    struct entry *entry = entries;
    while (entry < entries + entry_count && !span_holds(entry->range.span, address))
        entry++;
    bool is_new = entry == entries + entry_count;
    if (is_new || (!entry->range.is_stable && entry->generation != generation)) {
        if (!learn(address, entry))
            return false;
        entry->generation = generation;
        entry_count += is_new;
    }
    *range = entry->range;
    return true;
}

bool code_map_is_full(void)
{
    return entry_count == MAX_RANGES;
}

/* Forgetting */

static void forget_entry(size_t index, struct span *forgotten)
{
    struct span span = entries[index].range.span;
    if (forgotten->end == 0 || span.start < forgotten->start)
        forgotten->start = span.start;
    if (span.end > forgotten->end)
        forgotten->end = span.end;
    entries[index] = entries[--entry_count];
}

struct span code_map_forget(struct span span)
{
    struct span forgotten = {0};
    for (size_t i = entry_count; i-- > 0;) {
        struct code_range *range = &entries[i].range;
        if (span.start < range->span.end && span.end > range->span.start)
            forget_entry(i, &forgotten);
        else if (span.start >= range->span.end && span.start < range->code_end)
            range->code_end = span.start;
    }
    return forgotten;
}

struct span code_map_forget_rewritten(void)
{
    struct span forgotten = {0};
    long pagemap = pagemap_open();
    for (size_t i = entry_count; i-- > 0;) {
        if (entries[i].is_watched && pagemap_has_written(pagemap, entries[i].range.span))
            forget_entry(i, &forgotten);
    }
    pagemap_close(pagemap);
    return forgotten;
}
