/* An address space's mappings, and the modules and symbols that they imply. */
#ifndef MPIDBG_MAPPINGS_H
#define MPIDBG_MAPPINGS_H

#include <mpidbg/mpidbg.h>

#include <stdbool.h>

struct mapping {
    mpid_address_t start, end;
    bool is_writable;
    /* NULL for anonymous memory. */
    char *file;
    bool at_file_start;
};

/* Starts as {0}. */
struct mappings {
    struct mapping *items;
    size_t count, capacity;
};

/* Copies the file's name. False without memory. */
bool mappings_add(struct mappings *mappings, struct mapping mapping);
void mappings_free(struct mappings *mappings);

/* The searches need the mappings in order of address. They return 0 on success, as callbacks do. */
int mappings_visit_writable(const struct mappings *mappings, mpid_range_visitor_t *visit,
                            void *data);
int mappings_visit_modules(const struct mappings *mappings, mpid_range_visitor_t *visit,
                           void *data);
int mappings_find_symbol(const struct mappings *mappings, const char *module, const char *name,
                         mpid_address_t *address);

#endif
