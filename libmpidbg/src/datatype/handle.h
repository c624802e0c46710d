/* The debugger's handle of one datatype. */
#ifndef MPIDBG_DATATYPE_HANDLE_H
#define MPIDBG_DATATYPE_HANDLE_H

#include "process.h"

struct mpid_type_handle {
    mpid_process_handle_t *process;
    uint64_t generation;
    struct type_info info;
    /* Read when first needed. Until then its arrays are NULL. */
    struct type_contents contents;
    /*
     * Brent's cycle detection, along the chain of handles that led here: the steps taken, and the
     * ancestor that was reached at the last power of two.
     */
    uint64_t depth;
    mpid_address_t checkpoint;
};

/* The constructors return error codes. `handle` may be NULL. */
int type_handle_new(mpid_process_handle_t *process, const struct type_info *info,
                    mpid_type_handle_t **handle);
int type_handle_new_child(const mpid_type_handle_t *parent, mpid_address_t c_handle,
                          mpid_type_handle_t **handle);

/* Refuses NULL and stale handles. */
int type_handle_check(const mpid_type_handle_t *handle);

#endif
