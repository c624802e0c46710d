/*
 * One slice of a set-associative, write-back LRU cache: the lines at one offset within their pages.
 *
 * A set is an array of tags from the most recent on. It is twice as long as the cache has ways, and
 * its second half remembers the lines that a cache of twice the size would still hold.
 */
#ifndef ROOFLINE_TRAFFIC_LRU_H
#define ROOFLINE_TRAFFIC_LRU_H

#include "geometry.h"

#include <stddef.h>

/* A slice for each value of address bits 6 to 11. */
enum { SLICE_COUNT = 64 };

/* A tag is even and not 0. A set adds this to it. */
enum { DIRTY = 1 };

struct lru_shape {
    uint32_t sets, ways;
};

static inline struct lru_shape lru_shape_of(struct cache_size size)
{
    uint32_t lines = (uint32_t)(size.bytes / LINE_BYTES / SLICE_COUNT);
    if (lines == 0)
        return (struct lru_shape){0};
    uint32_t sets = lines > size.ways ? lines / size.ways : 1;
    return (struct lru_shape){sets, lines / sets};
}

static inline size_t lru_tag_count(struct lru_shape shape)
{
    return (size_t)shape.sets * shape.ways * 2;
}

struct lru_result {
    bool missed;
    /* It missed, and would not have with twice the size. */
    bool was_near;
    /* The tag of a dirty line that had to go, or 0. */
    uint32_t written_back;
};

static inline struct lru_result lru_touch(uint32_t *set, uint32_t ways, uint32_t tag, bool writes)
{
    uint32_t carried = tag | writes;
    for (uint32_t i = 0; i < ways; i++) {
        uint32_t found = set[i];
        set[i] = carried;
        if ((found & ~DIRTY) == tag) {
            set[0] |= found & DIRTY;
            return (struct lru_result){0};
        }
        carried = found;
    }
    struct lru_result result = {.missed = true,
                                .written_back = carried & DIRTY ? carried & ~DIRTY : 0};
    carried &= ~DIRTY;
    for (uint32_t i = ways; i < 2 * ways && !result.was_near; i++) {
        uint32_t found = set[i];
        set[i] = carried;
        result.was_near = found == tag;
        carried = found;
    }
    return result;
}

/* Drops the line, if the cache has it. */
static inline void lru_invalidate(uint32_t *set, uint32_t ways, uint32_t tag)
{
    uint32_t i = 0;
    while (i < ways && (set[i] & ~DIRTY) != tag)
        i++;
    if (i == ways)
        return;
    for (; i + 1 < ways; i++)
        set[i] = set[i + 1];
    set[ways - 1] = 0;
}

#endif
