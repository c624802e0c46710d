/* An array that takes memory only where it is used. Items never move, and any thread adds them. */
#ifndef ROOFLINE_TRAFFIC_SPARSE_ARRAY_H
#define ROOFLINE_TRAFFIC_SPARSE_ARRAY_H

#include "translator/linux/kernel.h"
#include "translator/linux/page_faults.h"

#include <stdatomic.h>

enum { SPARSE_CHUNK_ITEMS = 256, SPARSE_CHUNK_COUNT = 16384 };

/* Starts zeroed, and so do its items. */
struct sparse_array {
    char *_Atomic chunks[SPARSE_CHUNK_COUNT];
};

/* NULL if no item near it has been used. */
static inline void *sparse_find(struct sparse_array *array, size_t index, size_t item_size)
{
    size_t number = index / SPARSE_CHUNK_ITEMS;
    char *chunk = number < SPARSE_CHUNK_COUNT ? array->chunks[number] : NULL;
    return chunk ? chunk + index % SPARSE_CHUNK_ITEMS * item_size : NULL;
}

/* NULL without memory. */
static inline void *sparse_at(struct sparse_array *array, size_t index, size_t item_size)
{
    void *item = sparse_find(array, index, item_size);
    size_t number = index / SPARSE_CHUNK_ITEMS, size = SPARSE_CHUNK_ITEMS * item_size;
    if (item || number >= SPARSE_CHUNK_COUNT)
        return item;
    char *chunk = kernel_allocate(size);
    if (!chunk)
        return NULL;
    /* Its page faults would otherwise count as the program's. */
    prefault((uintptr_t)chunk, size, true);
    if (!atomic_compare_exchange_strong(&array->chunks[number], &(char *){NULL}, chunk))
        KERNEL(munmap, (uintptr_t)chunk, size);
    return sparse_find(array, index, item_size);
}

#endif
