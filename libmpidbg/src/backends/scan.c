#include "scan.h"

#include <string.h>

enum { CHUNK = 32 * 1024 };

void candidates_add(struct candidates *candidates, mpid_address_t address)
{
    if (candidates->count < MAX_CANDIDATES)
        candidates->addresses[candidates->count++] = address;
}

/* Most of an MPI's data is zeros, and no table is, so blank stretches are passed over. */
static void scan_chunk(struct scan *scan, const unsigned char *chunk, size_t places,
                       mpid_address_t address)
{
    enum { GROUP = 64 };
    for (size_t first = 0; first < places; first += GROUP) {
        size_t count = places - first < GROUP ? places - first : GROUP;
        const unsigned char *bytes = chunk + 8 * first;
        if (*bytes == 0 && memcmp(bytes, bytes + 1, 8 * (count - 1) + scan->window - 1) == 0)
            continue;
        for (size_t i = first; i < first + count; i++)
            scan->look_at(scan->data, chunk + 8 * i, address + 8 * i);
    }
}

static void scan_range(struct scan *scan, const struct module_range *range)
{
    unsigned char chunk[CHUNK];
    mpid_address_t address = range->start + (-range->start & 7);
    while (address >= range->start && address < range->end &&
           range->end - address >= scan->window && scan->bytes_left >= CHUNK) {
        size_t length = range->end - address < CHUNK ? range->end - address : CHUNK;
        size_t places = (length - scan->window) / 8 + 1;
        bool readable = memory_read(scan->memory, address, chunk, length);
        if (readable)
            scan_chunk(scan, chunk, places, address);
        scan->missed_memory |= !readable;
        scan->bytes_left -= length;
        address += 8 * places;
    }
}

void scan_module(struct scan *scan, const struct module_ranges *ranges, const char *module)
{
    for (size_t i = 0; i < ranges->count; i++)
        if (strcmp(ranges->items[i].module, module) == 0)
            scan_range(scan, &ranges->items[i]);
}
