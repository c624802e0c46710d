/* The sentence behind each error code. */
#ifndef MPIDBG_ERROR_H
#define MPIDBG_ERROR_H

#include "diagnostic.h"

#include <mpidbg/mpidbg.h>

/* This thread's latest failure. */
struct reason *last_error(void);

/* For `return ERROR(MPID_ERR_..., "format", ...);` */
#define ERROR(code, ...) (reason_set(last_error(), __VA_ARGS__), (code))
#define OUT_OF_MEMORY() ERROR(MPID_ERR_NO_MEMORY, "out of memory")

/* Any output pointer may be NULL. */
#define SET_OUTPUT(pointer, value)                                                                 \
    do {                                                                                           \
        if (pointer)                                                                               \
            *(pointer) = (value);                                                                  \
    } while (0)

#endif
