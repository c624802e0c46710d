/* Reads a constructor's arguments from the arrays that an MPI keeps for MPI_Type_get_contents. */
#ifndef MPIDBG_ARGUMENTS_H
#define MPIDBG_ARGUMENTS_H

#include "memory.h"
#include "model/datatype.h"

/* In the order that MPICH stores them. Only a large-count type has counts. */
enum stored_array { TYPES, INTS, AINTS, COUNTS, STORED_ARRAY_COUNT };

/* As the target has it, unchecked. */
struct stored {
    struct memory *memory;
    /* NAMED for a number that is no combiner's. */
    enum mpid_combiner combiner;
    size_t handle_size;
    int64_t lengths[STORED_ARRAY_COUNT];
    mpid_address_t starts[STORED_ARRAY_COUNT];
};

size_t stored_element_size(const struct stored *stored, enum stored_array array);

/* Returns an error code. On failure there is nothing to free. */
int arguments_read(const struct stored *stored, const struct type_info *info,
                   struct type_contents *contents);

/* Sets the sentence, and returns MPID_ERR_READ. */
int arguments_unreadable(const struct type_info *info);

#endif
