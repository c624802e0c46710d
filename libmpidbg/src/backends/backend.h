/* A way of reading one kind of MPI. It sees only memory and symbols, and trusts neither. */
#ifndef MPIDBG_BACKEND_H
#define MPIDBG_BACKEND_H

#include "memory.h"
#include "module_ranges.h"
#include "type_model.h"

/* The values in this MPI's mpi.h. */
struct mpi_constants {
    int order_c, order_fortran;
    int distribute_block, distribute_cyclic, distribute_none, default_darg;
    int undefined;
};

/* Returns whether to go on. */
typedef bool type_visitor(void *data, const struct type_info *info);

/* Those that return int return an error code, with its sentence set. */
struct mpi_backend {
    const char *name;
    struct mpi_constants constants;
    /* MPID_ERR_NO_MPI, which needs no sentence, if the target shows no trace of this MPI. */
    int (*open)(struct memory *memory, const struct module_ranges *ranges, void **mpi);
    void (*close)(void *mpi);
    int (*read_type)(void *mpi, langHandle handle, int language, struct type_info *info);
    /* False where this MPI has no such type. */
    bool (*read_predefined)(void *mpi, const struct predefined_type *type, struct type_info *info);
    /* For a derived type. On failure there is nothing to free. */
    int (*read_contents)(void *mpi, const struct type_info *info, struct type_contents *contents);
    /* Visits each live derived type. */
    int (*visit_types)(void *mpi, type_visitor *visit, void *data);
};

extern const struct mpi_backend mpich_backend;

#endif
