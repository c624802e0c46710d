/* The arguments of each type constructor, and where MPI_Type_get_contents puts them. */
#ifndef MPIDBG_COMBINERS_H
#define MPIDBG_COMBINERS_H

#include "datatype.h"

#include <stdbool.h>

enum argument_traits {
    /* Has n values. */
    IS_ARRAY = 1,
    /* Its value is n. */
    GIVES_N = 2,
    /* In a large-count type, it is among the counts. */
    IS_COUNT = 4,
};

struct argument {
    mpid_attr attr;
    enum contents_array array;
    unsigned traits;
};

/* In MPI's order, ended by mpid_attr_end. */
const struct argument *combiner_arguments(enum mpid_combiner combiner);

static inline int64_t argument_length(const struct argument *argument, int64_t n)
{
    return argument->traits & IS_ARRAY ? n : 1;
}

static inline mpid_type argument_type(const struct argument *argument)
{
    if (argument->array == DATATYPES)
        return argument->traits & IS_ARRAY ? mpid_dtype_arr : mpid_dtype;
    return argument->traits & IS_ARRAY ? mpid_int_arr : mpid_int;
}

/* Gives `contents` its lengths, and room for its values. Returns an error code. */
int contents_allocate(struct type_contents *contents, enum mpid_combiner combiner, int64_t n);

#endif
