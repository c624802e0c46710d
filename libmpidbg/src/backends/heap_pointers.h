/* Finds what an MPI keeps on the heap through the global variables that point there. */
#ifndef MPIDBG_HEAP_POINTERS_H
#define MPIDBG_HEAP_POINTERS_H

#include "memory.h"

/* `size` is how much writable memory follows the object's start. */
typedef void pointee_visitor(void *data, mpid_address_t object, uint64_t size);

/* Visits what the words of a module's data point to outside it. Returns an error code. */
int visit_pointees(struct memory *memory, const char *module, pointee_visitor *visit, void *data);

#endif
