/* The predefined types as the MPI standard names them. Back ends know their handles. */
#ifndef MPIDBG_PREDEFINED_H
#define MPIDBG_PREDEFINED_H

#include <stddef.h>

struct predefined_type {
    const char *name;
    /* Of enum mpid_type_bitmap_t. */
    unsigned kind;
    /* Of a basic type, on 64-bit Linux. A target is always asked for its own. */
    int usual_size;
    /* A pair type's members. */
    const char *first, *second;
    /* For a second name: the usual one. */
    const char *same_as;
};

extern const struct predefined_type predefined_types[];
extern const size_t predefined_type_count;

/* NULL for an unknown name. A second name gives the entry of the usual one. */
const struct predefined_type *predefined_named(const char *name);

#endif
