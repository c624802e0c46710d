/* A hash table that takes its memory from the kernel, since a process may end inside malloc. */
#ifndef ROOFLINE_HASH_TABLE_H
#define ROOFLINE_HASH_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An entry starts with its key. Entries lie side by side in the order in which they were added. */
struct hash_table {
    /* Both are multiples of 8. */
    size_t key_size, entry_size;
    size_t count, capacity;
    char *entries;
    /* Each holds an entry's index plus 1, or 0. */
    uint32_t *slots;
    bool out_of_memory;
};

/* NULL if there is no such entry. */
void *hash_table_find(const struct hash_table *table, const void *key);

/* Adds a zeroed entry if need be. NULL without memory. It is valid until the next addition. */
void *hash_table_get(struct hash_table *table, const void *key);

static inline void *hash_table_at(const struct hash_table *table, size_t index)
{
    return table->entries + index * table->entry_size;
}

/* Leaves it empty, and ready for use. */
void hash_table_free(struct hash_table *table);

#endif
