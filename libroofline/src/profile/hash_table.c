#include "hash_table.h"

#include "pages.h"

#include <string.h>

enum { FIRST_CAPACITY = 4096, SLOTS_PER_ENTRY = 2 };

static size_t mapping_size(const struct hash_table *table)
{
    return table->capacity * (table->entry_size + SLOTS_PER_ENTRY * sizeof *table->slots);
}

/* The key's slot, or the free one where it belongs. */
static uint32_t *slot_of(const struct hash_table *table, const void *key)
{
    uint64_t hash = 0, word;
    for (size_t at = 0; at < table->key_size; at += sizeof word) {
        memcpy(&word, (const char *)key + at, sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    size_t mask = SLOTS_PER_ENTRY * table->capacity - 1;
    for (size_t at = hash >> 32;; at++) {
        uint32_t *slot = &table->slots[at & mask];
        if (*slot == 0 || memcmp(hash_table_at(table, *slot - 1), key, table->key_size) == 0)
            return slot;
    }
}

static bool grow(struct hash_table *table)
{
    struct hash_table larger = *table;
    larger.capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
    larger.entries = pages_allocate(mapping_size(&larger));
    if (!larger.entries) {
        table->out_of_memory = true;
        return false;
    }
    larger.slots = hash_table_at(&larger, larger.capacity);
    for (size_t i = 0; i < table->count; i++) {
        void *entry = memcpy(hash_table_at(&larger, i), hash_table_at(table, i), table->entry_size);
        *slot_of(&larger, entry) = (uint32_t)i + 1;
    }
    hash_table_free(table);
    *table = larger;
    return true;
}

void *hash_table_find(const struct hash_table *table, const void *key)
{
    uint32_t slot = table->count > 0 ? *slot_of(table, key) : 0;
    return slot ? hash_table_at(table, slot - 1) : NULL;
}

void *hash_table_get(struct hash_table *table, const void *key)
{
    if (table->count == table->capacity && !grow(table))
        return NULL;
    uint32_t *slot = slot_of(table, key);
    if (*slot == 0) {
        memcpy(hash_table_at(table, table->count), key, table->key_size);
        *slot = (uint32_t)++table->count;
    }
    return hash_table_at(table, *slot - 1);
}

void hash_table_free(struct hash_table *table)
{
    if (table->entries)
        munmap(table->entries, mapping_size(table));
    *table = (struct hash_table){.key_size = table->key_size, .entry_size = table->entry_size};
}
