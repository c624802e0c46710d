#include "mpi_functions.h"

#include <stdio.h>
#include <string.h>

#define COLLECTIVE(name, signature)                                                                \
    {                                                                                              \
        name, signature, MPID_CALL_COLLECTIVE, false                                               \
    }
#define NEIGHBOR(name, signature)                                                                  \
    {                                                                                              \
        name, signature, MPID_CALL_NEIGHBOR_COLLECTIVE, false                                      \
    }

static const struct {
    const char *name, *signature;
    enum mpid_call_kind kind;
    bool is_poll;
} functions[] = {
    /* clang-format off */
    {"Send", ".nydtc", MPID_CALL_SEND, false},
    {"Ssend", ".nydtc", MPID_CALL_SEND, false},
    {"Rsend", ".nydtc", MPID_CALL_SEND, false},
    {"Bsend", ".nydtc", MPID_CALL_OTHER, false},
    {"Recv", ".nysgc", MPID_CALL_RECEIVE, false},
    {"Mrecv", ".ny", MPID_CALL_OTHER, false},
    {"Probe", "sgc", MPID_CALL_RECEIVE, false},
    {"Mprobe", "sgc", MPID_CALL_RECEIVE, false},
    {"Iprobe", "sgc", MPID_CALL_RECEIVE, true},
    {"Improbe", "sgc", MPID_CALL_RECEIVE, true},
    {"Sendrecv", ".nydt...sgc", MPID_CALL_SENDRECV, false},
    {"Sendrecv_replace", ".nydtsgc", MPID_CALL_SENDRECV, false},

    {"Wait", "R", MPID_CALL_WAIT_ALL, false},
    {"Waitall", "NR", MPID_CALL_WAIT_ALL, false},
    {"Waitany", "NR", MPID_CALL_WAIT_ANY, false},
    {"Waitsome", "NR", MPID_CALL_WAIT_ANY, false},
    {"Test", "R", MPID_CALL_WAIT_ALL, true},
    {"Testall", "NR", MPID_CALL_WAIT_ALL, true},
    {"Testany", "NR", MPID_CALL_WAIT_ANY, true},
    {"Testsome", "NR", MPID_CALL_WAIT_ANY, true},

    {"Init", "", MPID_CALL_INIT, false},
    {"Init_thread", "", MPID_CALL_INIT, false},
    {"Finalize", "", MPID_CALL_FINALIZE, false},
    {"Abort", "c", MPID_CALL_OTHER, false},

    COLLECTIVE("Barrier", "c"),
    COLLECTIVE("Bcast", ".nyoc"),
    COLLECTIVE("Reduce", "..ny.oc"),
    COLLECTIVE("Allreduce", "..ny.c"),
    COLLECTIVE("Scan", "..ny.c"),
    COLLECTIVE("Exscan", "..ny.c"),
    COLLECTIVE("Reduce_scatter", ".....c"),
    COLLECTIVE("Reduce_scatter_block", "..ny.c"),
    COLLECTIVE("Gather", ".ny...oc"),
    COLLECTIVE("Gatherv", ".ny....oc"),
    COLLECTIVE("Scatter", "....nyoc"),
    COLLECTIVE("Scatterv", ".....nyoc"),
    COLLECTIVE("Allgather", "....nyc"),
    COLLECTIVE("Allgatherv", ".ny....c"),
    COLLECTIVE("Alltoall", "....nyc"),
    COLLECTIVE("Alltoallv", "........c"),
    COLLECTIVE("Alltoallw", "........c"),
    NEIGHBOR("Neighbor_allgather", ".ny...c"),
    NEIGHBOR("Neighbor_allgatherv", ".ny....c"),
    NEIGHBOR("Neighbor_alltoall", ".ny...c"),
    NEIGHBOR("Neighbor_alltoallv", "........c"),
    NEIGHBOR("Neighbor_alltoallw", "........c"),

    COLLECTIVE("Comm_dup", "c"),
    COLLECTIVE("Comm_dup_with_info", "c"),
    COLLECTIVE("Comm_split", "c"),
    COLLECTIVE("Comm_split_type", "c"),
    COLLECTIVE("Comm_create", "c"),
    COLLECTIVE("Comm_free", ""),
    COLLECTIVE("Comm_disconnect", ""),
    COLLECTIVE("Intercomm_merge", "c"),
    COLLECTIVE("Cart_create", "c"),
    COLLECTIVE("Cart_sub", "c"),
    COLLECTIVE("Graph_create", "c"),
    COLLECTIVE("Dist_graph_create", "c"),
    COLLECTIVE("Dist_graph_create_adjacent", "c"),
    COLLECTIVE("Comm_create_group", "c"),
    COLLECTIVE("Intercomm_create", "c"),
    /* These wait for the processes of another job. */
    {"Comm_accept", "..oc", MPID_CALL_OTHER, false},
    {"Comm_connect", "..oc", MPID_CALL_OTHER, false},
    {"Comm_spawn", "....oc", MPID_CALL_OTHER, false},

    COLLECTIVE("Win_create", "....c"),
    COLLECTIVE("Win_create_dynamic", ".c"),
    COLLECTIVE("Win_allocate", "...c"),
    COLLECTIVE("Win_allocate_shared", "...c"),
    COLLECTIVE("Win_fence", ""),
    COLLECTIVE("Win_free", ""),

    COLLECTIVE("File_open", "c"),
    COLLECTIVE("File_close", ""),
    COLLECTIVE("File_sync", ""),
    COLLECTIVE("File_preallocate", ""),
    COLLECTIVE("File_seek_shared", ""),
    COLLECTIVE("File_set_atomicity", ""),
    COLLECTIVE("File_set_info", ""),
    COLLECTIVE("File_set_size", ""),
    COLLECTIVE("File_set_view", ""),
    COLLECTIVE("File_read_all", ""),
    COLLECTIVE("File_read_all_begin", ""),
    COLLECTIVE("File_read_at_all", ""),
    COLLECTIVE("File_read_at_all_begin", ""),
    COLLECTIVE("File_read_ordered", ""),
    COLLECTIVE("File_read_ordered_begin", ""),
    COLLECTIVE("File_write_all", ""),
    COLLECTIVE("File_write_all_begin", ""),
    COLLECTIVE("File_write_at_all", ""),
    COLLECTIVE("File_write_at_all_begin", ""),
    COLLECTIVE("File_write_ordered", ""),
    COLLECTIVE("File_write_ordered_begin", ""),
    /* clang-format on */
};

static bool cut_suffix(char *name, const char *suffix)
{
    size_t length = strlen(name), cut = strlen(suffix);
    if (length <= cut || strcmp(name + length - cut, suffix) != 0)
        return false;
    name[length - cut] = '\0';
    return true;
}

/* Copies a symbol's part after its prefix, in lower case. Locales must have no say in that. */
static bool copy_stem(const char *symbol, char *stem, size_t size)
{
    static const char *const prefixes[] = {"mpi_", "pmpi_", "pmpir_", "ompi_mpi_", "ompi_"};
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789_";
    char lower[FUNCTION_NAME_SIZE];
    size_t length = strlen(symbol);
    if (length >= size)
        return false;
    for (size_t i = 0; i <= length; i++)
        lower[i] = (char)(symbol[i] >= 'A' && symbol[i] <= 'Z' ? symbol[i] - 'A' + 'a' : symbol[i]);
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        if (strncmp(lower, prefixes[i], strlen(prefixes[i])) != 0)
            continue;
        snprintf(stem, size, "%s", lower + strlen(prefixes[i]));
        return strspn(lower, letters) == length && *stem >= 'a' && *stem <= 'z';
    }
    return false;
}

/* Of Open MPI's own functions, only these stand for a call: the bindings', and Finalize's body. */
static bool is_open_mpi_internal(const char *symbol, char *stem)
{
    return strncmp(symbol, "ompi_", strlen("ompi_")) == 0 && !cut_suffix(stem, "_f") &&
           strcmp(symbol, "ompi_mpi_finalize") != 0;
}

bool mpi_function_of_symbol(const char *symbol, struct mpi_function *function)
{
    static const char *const fortran_suffixes[] = {"_",      "_",    "_large", "_f08",
                                                   "_f08ts", "_fts", "_f",     "_cptr"};
    char stem[FUNCTION_NAME_SIZE - sizeof "MPI_"];
    if (!symbol || !copy_stem(symbol, stem, sizeof stem) || is_open_mpi_internal(symbol, stem))
        return false;
    *function = (struct mpi_function){.is_large_count = cut_suffix(stem, "_c")};
    bool is_fortran = false;
    for (size_t i = 0; i < sizeof fortran_suffixes / sizeof *fortran_suffixes; i++)
        is_fortran |= cut_suffix(stem, fortran_suffixes[i]);
    *stem = (char)(*stem - 'a' + 'A');
    snprintf(function->name, sizeof function->name, "MPI_%s", stem);
    function->is_c_binding = !is_fortran && strncmp(symbol + (*symbol == 'P'), function->name,
                                                    strlen(function->name)) == 0;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        if (strcmp(functions[i].name, stem) != 0)
            continue;
        function->kind = functions[i].kind;
        function->is_poll = functions[i].is_poll;
        function->signature = functions[i].signature;
    }
    return true;
}
