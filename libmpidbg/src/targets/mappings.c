#include "mappings.h"

#include "array.h"
#include "elf_symbols.h"

#include <string.h>

bool mappings_add(struct mappings *mappings, struct mapping mapping)
{
    if (!ARRAY_MAKE_ROOM(mappings))
        return false;
    if (mapping.file) {
        mapping.file = strdup(mapping.file);
        if (!mapping.file)
            return false;
    }
    mappings->items[mappings->count++] = mapping;
    return true;
}

void mappings_free(struct mappings *mappings)
{
    for (size_t i = 0; i < mappings->count; i++)
        free(mappings->items[i].file);
    free(mappings->items);
    *mappings = (struct mappings){0};
}

/* A module begins with its headers, which are read-only. Shared memory and data files don't. */
static bool starts_module(const struct mapping *mapping)
{
    return mapping->file && mapping->at_file_start && !mapping->is_writable;
}

int mappings_visit_writable(const struct mappings *mappings, mpid_range_visitor_t *visit,
                            void *data)
{
    const char *module = NULL;
    mpid_address_t data_end = 0;
    for (size_t i = 0; i < mappings->count; i++) {
        const struct mapping *mapping = &mappings->items[i];
        if (starts_module(mapping))
            module = mapping->file;
        if (!mapping->is_writable)
            continue;
        /* The .bss is the anonymous memory straight after the file's data. */
        bool is_data = module && mapping->file && strcmp(mapping->file, module) == 0;
        if (is_data || (!mapping->file && mapping->start == data_end))
            visit(data, module, mapping->start, mapping->end);
        else if (!mapping->file)
            visit(data, NULL, mapping->start, mapping->end);
        data_end = is_data ? mapping->end : 0;
    }
    return 0;
}

int mappings_visit_modules(const struct mappings *mappings, mpid_range_visitor_t *visit, void *data)
{
    const struct mapping *end = mappings->items + mappings->count;
    for (const struct mapping *first = mappings->items; first < end; first++) {
        if (!starts_module(first))
            continue;
        /* Anonymous memory may fill the holes between a module's segments. */
        const struct mapping *last = first;
        for (const struct mapping *next = first + 1; next < end; next++) {
            if (!next->file)
                continue;
            if (strcmp(next->file, first->file) != 0 ||
                (starts_module(next) && next->start != last->end))
                break;
            last = next;
        }
        visit(data, first->file, first->start, last->end);
        first = last;
    }
    return 0;
}

int mappings_find_symbol(const struct mappings *mappings, const char *module, const char *name,
                         mpid_address_t *address)
{
    for (size_t i = 0; i < mappings->count; i++) {
        const struct mapping *mapping = &mappings->items[i];
        if (starts_module(mapping) && strcmp(mapping->file, module) == 0)
            return elf_find_symbol(module, mapping->start, name, address) ? 0 : -1;
    }
    return -1;
}
