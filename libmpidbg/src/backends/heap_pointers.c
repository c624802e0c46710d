#include "heap_pointers.h"

#include "address_list.h"
#include "error.h"
#include "scan.h"

#include <stdlib.h>
#include <string.h>

/* A real library has about a thousand. */
enum { MAX_POINTERS = 1 << 15, MALLOC_ALIGNMENT = 16 };

struct search {
    const struct module_ranges *ranges;
    const char *module;
    struct address_list pointers;
};

static int compare_with_range(const void *key, const void *item)
{
    mpid_address_t address = *(const mpid_address_t *)key;
    const struct module_range *range = item;
    return (address >= range->end) - (address < range->start);
}

static const struct module_range *range_at(const struct module_ranges *ranges,
                                           mpid_address_t address)
{
    return bsearch(&address, ranges->items, ranges->count, sizeof *ranges->items,
                   compare_with_range);
}

static void look_at(void *data, const unsigned char *bytes, mpid_address_t address)
{
    (void)address;
    struct search *search = data;
    mpid_address_t word;
    memcpy(&word, bytes, sizeof word);
    if (word == 0 || word % MALLOC_ALIGNMENT != 0 || search->pointers.count == MAX_POINTERS)
        return;
    const struct module_range *range = range_at(search->ranges, word);
    if (range && strcmp(range->module, search->module) != 0)
        address_list_add(&search->pointers, word);
}

int visit_pointees(struct memory *memory, const char *module, pointee_visitor *visit, void *data)
{
    struct module_ranges ranges;
    int error = module_ranges_list(&ranges, memory->target);
    if (error)
        return error;
    struct search search = {.ranges = &ranges, .module = module};
    struct scan scan = {memory, look_at, &search, sizeof(mpid_address_t), MAX_SCAN_BYTES, false};
    scan_module(&scan, &ranges, module);
    address_list_sort(&search.pointers);
    const mpid_address_t *pointers = search.pointers.items;
    for (size_t i = 0; i < search.pointers.count; i++)
        if (i == 0 || pointers[i] != pointers[i - 1])
            visit(data, pointers[i], range_at(&ranges, pointers[i])->end - pointers[i]);
    free(search.pointers.items);
    module_ranges_free(&ranges);
    return search.pointers.out_of_memory ? OUT_OF_MEMORY() : MPID_SUCCESS;
}
