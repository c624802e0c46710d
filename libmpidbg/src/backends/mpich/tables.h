/* Finds MPICH's datatype tables: by symbol where there is one, else by what they must hold. */
#ifndef MPIDBG_MPICH_TABLES_H
#define MPIDBG_MPICH_TABLES_H

#include "memory.h"
#include "module_ranges.h"

struct mpich_tables {
    mpid_address_t builtins;
    mpid_address_t direct;
    uint32_t direct_count;
    /* Of the pointers to the blocks of indirect objects. */
    mpid_address_t block_table;
    uint32_t block_count;
    uint32_t block_objects;
    /* From one object to the next. */
    uint32_t stride;
};

/* Returns an error code, as a back end's open does. */
int mpich_find_tables(struct memory *memory, const struct module_ranges *ranges,
                      struct mpich_tables *tables);

#endif
