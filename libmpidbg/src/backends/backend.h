/* A way of reading one kind of MPI. It sees only memory and symbols, and trusts neither. */
#ifndef MPIDBG_BACKEND_H
#define MPIDBG_BACKEND_H

#include "error.h"
#include "memory.h"
#include "model/comm.h"
#include "model/datatype.h"
#include "model/request.h"
#include "module_ranges.h"

/* The values in this MPI's mpi.h. */
struct mpi_constants {
    int order_c, order_fortran;
    int distribute_block, distribute_cyclic, distribute_none, default_darg;
    int undefined;
    int any_source, proc_null, root, any_tag;
};

/* A tag as the public interface gives it. */
static inline int neutral_tag(const struct mpi_constants *constants, int tag)
{
    if (tag == constants->any_tag)
        return MPID_ANY_TAG;
    return tag >= 0 ? tag : MPID_UNKNOWN;
}

/* A rank as the public interface gives it. */
static inline int neutral_rank(const struct mpi_constants *constants, int rank)
{
    if (rank == constants->any_source)
        return MPID_ANY_SOURCE;
    if (rank == constants->proc_null)
        return MPID_PROC_NULL;
    if (rank == constants->root)
        return MPID_ROOT;
    return rank >= 0 ? rank : MPID_UNKNOWN;
}

/* A visitor returns false to end the visit. */
typedef bool type_visitor(void *data, const struct type_info *info);
typedef bool comm_visitor(void *data, const struct comm_info *info);
typedef bool request_visitor(void *data, const struct request_info *info);
typedef bool message_visitor(void *data, const mpid_message_t *message);

/* The operations that return int return an error code, with its sentence set. */
struct mpi_backend {
    const char *name;
    /* Of a C handle. */
    size_t handle_size;
    struct mpi_constants constants;
    /* MPID_ERR_NO_MPI, which needs no sentence, if the target shows no trace of this MPI. */
    int (*open)(struct memory *memory, const struct module_ranges *ranges, void **mpi);
    /* After the target has run. False if the MPI has to be closed and looked for again. */
    bool (*refresh)(void *mpi);
    void (*close)(void *mpi);

    int (*read_type)(void *mpi, langHandle handle, int language, struct type_info *info);
    /* False where this MPI has no such type. */
    bool (*read_predefined)(void *mpi, const struct predefined_type *type, struct type_info *info);
    /* For a derived type. On failure there is nothing to free. */
    int (*read_contents)(void *mpi, const struct type_info *info, struct type_contents *contents);
    /* Visits each live derived type. */
    int (*visit_types)(void *mpi, type_visitor *visit, void *data);

    int (*read_comm)(void *mpi, langHandle handle, int language, struct comm_info *info);
    /* Visits each live communicator, MPI_COMM_WORLD first. */
    int (*visit_comms)(void *mpi, comm_visitor *visit, void *data);
    /* `world_ranks` has room for the group, which isn't empty. */
    int (*read_members)(void *mpi, const struct comm_info *info, enum comm_group group,
                        int world_ranks[]);
    int (*read_topology)(void *mpi, const struct comm_info *info, struct topology_info *topology);

    int (*read_request)(void *mpi, langHandle handle, int language, struct request_info *info);
    bool (*is_null_request)(void *mpi, mpid_address_t c_handle);
    /* Visits each pending request. */
    int (*visit_requests)(void *mpi, request_visitor *visit, void *data);
    /* Visits each unexpected message. */
    int (*visit_messages)(void *mpi, message_visitor *visit, void *data);

    /* Optional. Why the arguments of its calls must not be followed, or NULL. */
    const char *(*call_limitation)(void *mpi);
};

/* Why an open fails, in the same words for every MPI. Each returns its error code. */

static inline int before_init(const struct target *target)
{
    return ERROR(MPID_ERR_NOT_INITIALIZED,
                 "%s has not called MPI_Init yet, so it has no datatypes or communicators",
                 target->name);
}

static inline int outside_init(const struct target *target)
{
    return ERROR(MPID_ERR_NOT_INITIALIZED,
                 "%s has called MPI_Finalize, or is still inside MPI_Init", target->name);
}

static inline int data_missing(const struct target *target, const char *module)
{
    return ERROR(MPID_ERR_READ,
                 "can't read the data of %s in %s; a core may have been cut short or filtered",
                 module, target->name);
}

/* Sets the sentence for a queue that can't be walked, and returns its error code. */
static inline int queue_damaged(const struct target *target, const char *contents)
{
    return ERROR(MPID_ERR_CORRUPT,
                 "can't follow the %s of %s: their queue is being changed, is damaged or "
                 "missing from a core, or is longer than the limit of %d",
                 contents, target->name, MAX_QUEUE_LENGTH);
}

extern const struct mpi_backend mpich_backend, mpich_abi_backend, openmpi_backend;

#endif
