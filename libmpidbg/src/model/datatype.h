/* A datatype as every back end describes it, with nothing of any one MPI's layout. */
#ifndef MPIDBG_MODEL_DATATYPE_H
#define MPIDBG_MODEL_DATATYPE_H

#include <mpidbg/mpidbg.h>

enum {
    TYPE_NAME_SIZE = 128,
    /* The most arguments that one constructor may have. They take 512 MiB. */
    MAX_ARGUMENT_VALUES = 1 << 26,
};

struct predefined_type;

struct type_info {
    mpid_address_t c_handle;
    int64_t fortran_handle;
    mpid_address_t address;
    int64_t references;
    char name[TYPE_NAME_SIZE + 1];
    unsigned flags;
    int64_t size, lb, extent, true_lb, true_extent;
    /* NULL for a derived type. */
    const struct predefined_type *predefined;
    /* Where the back end will find the contents. */
    mpid_address_t contents_address;
};

/* The three arrays of MPI_Type_get_contents. */
enum contents_array { INTEGERS, ADDRESSES, DATATYPES, CONTENTS_ARRAY_COUNT };

struct type_contents {
    enum mpid_combiner combiner;
    /* The length of the arguments that are arrays: the constructor's count or ndims. */
    int64_t n;
    int64_t lengths[CONTENTS_ARRAY_COUNT];
    /* One allocation, which starts with the integers. Datatypes are C handles. */
    int64_t *arrays[CONTENTS_ARRAY_COUNT];
};

#endif
