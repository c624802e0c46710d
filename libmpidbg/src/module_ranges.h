/* The writable ranges of the target's modules, which is where an MPI keeps its tables. */
#ifndef MPIDBG_MODULE_RANGES_H
#define MPIDBG_MODULE_RANGES_H

#include "targets/target.h"

struct module_range {
    char *module;
    mpid_address_t start, end;
};

/* In order of address, with a module's adjoining ranges joined. */
struct module_ranges {
    struct module_range *items;
    size_t count, capacity;
    bool out_of_memory;
};

/* Returns an error code. On failure there is nothing to free. */
int module_ranges_list(struct module_ranges *ranges, const struct target *target);
void module_ranges_free(struct module_ranges *ranges);

/* Judges by the file's name. */
bool module_is_mpi_library(const char *module);

#endif
