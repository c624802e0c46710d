/* Looks through a module's data for the tables that a stripped MPI doesn't export. */
#ifndef MPIDBG_SCAN_H
#define MPIDBG_SCAN_H

#include "memory.h"
#include "module_ranges.h"

/* A statically linked MPI shares its ranges with the program's arrays, which may be huge. */
#define MAX_SCAN_BYTES (UINT64_C(1) << 30)

/* The most candidates for each table. A real library has a handful. */
enum { MAX_CANDIDATES = 64 };

struct candidates {
    mpid_address_t addresses[MAX_CANDIDATES];
    int count;
};

void candidates_add(struct candidates *candidates, mpid_address_t address);

struct scan {
    struct memory *memory;
    /* Called at each multiple of 8, with the `window` bytes that start there, unless all are 0. */
    void (*look_at)(void *data, const unsigned char *bytes, mpid_address_t address);
    void *data;
    size_t window;
    uint64_t bytes_left;
    bool missed_memory;
};

/* Scans each of the module's ranges. */
void scan_module(struct scan *scan, const struct module_ranges *ranges, const char *module);

#endif
