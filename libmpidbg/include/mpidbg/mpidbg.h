/*
 * libmpidbg: what an MPI handle is, and what each thread waits for, in another process or a core.
 *
 * It only reads the target's memory. It links no MPI, and the target needs no preload, relink or
 * debug information.
 *
 * Every function that returns int returns MPID_SUCCESS or an mpid_error, whose cause
 * mpid_last_error() then gives. Any output pointer may be NULL. Outputs are set only on success.
 * A process, with its handles, is for one thread at a time, which may be any thread.
 */
#ifndef MPIDBG_H
#define MPIDBG_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef uint64_t mpid_address_t;
/* An MPI handle as the target's C or Fortran code holds it. */
typedef mpid_address_t langHandle;

typedef struct mpid_process_handle mpid_process_handle_t;
typedef struct mpid_type_handle mpid_type_handle_t;
typedef struct mpid_comm_handle mpid_comm_handle_t;
typedef struct mpid_request_handle mpid_request_handle_t;
typedef struct mpid_typemap mpid_typemap_t;

/* Errors and memory */

enum mpid_error {
    MPID_SUCCESS = 0,
    MPID_ERR_BAD_ARGUMENT = 1,
    MPID_ERR_NO_MEMORY = 2,
    MPID_ERR_NO_PROCESS = 3,
    /* Not allowed to attach, or another debugger has. */
    MPID_ERR_DENIED = 4,
    /* A thread of the target would not stop. */
    MPID_ERR_TIMEOUT = 5,
    MPID_ERR_NOT_A_CORE = 6,
    /* The target's memory can't be read where it is needed. */
    MPID_ERR_READ = 7,
    MPID_ERR_NO_MPI = 8,
    /* The target is before MPI_Init, or after MPI_Finalize. */
    MPID_ERR_NOT_INITIALIZED = 9,
    /* An MPI, a layout or a size that this library doesn't read. */
    MPID_ERR_UNSUPPORTED = 10,
    /* Not a datatype, communicator, request or thread, or none of that name. */
    MPID_ERR_NOT_FOUND = 11,
    /* The target's memory contradicts itself. */
    MPID_ERR_CORRUPT = 12,
    MPID_ERR_TOO_SMALL = 13,
    /* The handle dates from before mpid_process_drop_caches() or mpid_process_free(). */
    MPID_ERR_STALE = 14,
    /* This build of MPI doesn't keep that, or not where it can be read. */
    MPID_ERR_UNAVAILABLE = 15
};

/* A sentence on this thread's latest failure, or "". It lasts until the thread's next failure. */
const char *mpid_last_error(void);

/* Frees any string or array that a query returned, with all that it points to. NULL is fine. */
void mpid_free(void *result);

/*
 * Processes
 *
 * Opening a target doesn't look for MPI in it. The first query does, and is what fails if there is
 * none, so a debugger can open a program before it has loaded or initialised MPI.
 */

/* Stops every thread of the process until it is freed. Sends no signal. */
int mpid_process_attach(int pid, mpid_process_handle_t **process);

/* Reads the process while it runs. Answers may be wrong if it is changing its types. */
int mpid_process_open_running(int pid, mpid_process_handle_t **process);

/* The core's executable and libraries need not be at hand. */
int mpid_process_open_core(const char *path, mpid_process_handle_t **process);

/* Callbacks for memory alone, and those that also give threads and modules. */
#define MPID_CALLBACKS_VERSION 1
#define MPID_CALLBACKS_VERSION_THREADS 2

/* Takes one range, from `start` up to but not including `end`. `module` is copied. */
typedef void mpid_range_visitor_t(void *visitor_data, const char *module, mpid_address_t start,
                                  mpid_address_t end);

/*
 * A thread's general registers, by their DWARF numbers. On x86-64 they are rax, rdx, rcx, rbx, rsi,
 * rdi, rbp, rsp and r8 to r15. On aarch64 they are x0 to x30 and sp.
 */
typedef struct {
    mpid_address_t pc;
    uint64_t general[32];
} mpid_registers_t;

/* Takes one thread. `registers` is copied. */
typedef void mpid_thread_visitor_t(void *visitor_data, int64_t thread,
                                   const mpid_registers_t *registers);

/* A debugger's access to its target. Each returns 0 on success. */
typedef struct {
    /* One MPID_CALLBACKS_VERSION*. Later versions only add members. */
    int version;
    /* All `length` bytes, or failure. */
    int (*read_memory)(void *context, mpid_address_t address, void *buffer, size_t length);
    /* May be NULL. `module` is where the symbol is expected, and may be ignored. */
    int (*find_symbol)(void *context, const char *module, const char *name,
                       mpid_address_t *address);
    /*
     * Calls `visit` for each writable range (.data, .bss) of the executable and its libraries. To
     * list Open MPI's types or find them by name, it must also give the private anonymous ranges,
     * such as the heap, with NULL for the module.
     */
    int (*list_writable_ranges)(void *context, mpid_range_visitor_t *visit, void *visitor_data);

    /* The rest is read only from MPID_CALLBACKS_VERSION_THREADS on. */

    /* Calls `visit` for each thread, with the registers of its innermost frame. */
    int (*list_threads)(void *context, mpid_thread_visitor_t *visit, void *visitor_data);
    /*
     * Calls `visit` for the executable and for each library, with the path of its file, the address
     * at which the file's first byte is mapped, and the end of its last mapping.
     */
    int (*list_modules)(void *context, mpid_range_visitor_t *visit, void *visitor_data);
} mpid_callbacks_t;

/* `callbacks` is copied. `context` is passed to each, and must outlast the process handle. */
int mpid_process_create(const mpid_callbacks_t *callbacks, void *context,
                        mpid_process_handle_t **process);

/* Call this after the target has run. Earlier handles become stale, and can only be freed. */
int mpid_process_drop_caches(mpid_process_handle_t *process);

/* "MPICH" or "Open MPI", not to be freed, and the bytes in one of its C handles. */
int mpid_process_query_mpi(mpid_process_handle_t *process, const char **name, size_t *handle_size);

/* Lets an attached process go on. Its handles may be freed before or after. NULL is fine. */
int mpid_process_free(mpid_process_handle_t *process);

/* Finding types. Each handle that these give is the caller's to free. */

enum mpid_type_bitmap_t {
    MPID_TYPE_KIND_INT = 0x1,
    MPID_TYPE_KIND_UINT = 0x2,
    MPID_TYPE_KIND_FLOAT = 0x4,
    MPID_TYPE_KIND_COMPLEX = 0x8,
    MPID_TYPE_KIND_NONTRIVIAL = 0x10,
    MPID_TYPE_LANG_C = 0x100,
    MPID_TYPE_LANG_FORTRAN = 0x200,
    mpid_TYPE_LANG_C = MPID_TYPE_LANG_C,
    mpid_TYPE_LANG_FORTRAN = MPID_TYPE_LANG_FORTRAN
};

/* `language` is one MPID_TYPE_LANG_*. A 32-bit handle may be sign- or zero-extended. */
int mpid_type_query(mpid_process_handle_t *process, langHandle type, int language,
                    mpid_type_handle_t **handle);

/* The same for a handle's 4 or 8 bytes, which `type` points to in the caller's own memory. */
int mpid_ext_type_query(mpid_process_handle_t *process, const void *type, size_t length,
                        int language, mpid_type_handle_t **handle);

/*
 * A predefined type, or one named with MPI_Type_set_name. Of several with one name it is any, but a
 * committed one if there is one.
 */
int mpid_type_query_by_name(mpid_process_handle_t *process, const char *name,
                            mpid_type_handle_t **handle);

/* NULL is fine. */
int mpid_type_handle_free(mpid_type_handle_t *handle);

/*
 * The C handles of all live types but the predefined ones. A type that the program has freed lives
 * on while another type or a request uses it. Open MPI keeps no list of its types, so this and a
 * query by name search its heap.
 */
int mpid_type_list(mpid_process_handle_t *process, mpid_address_t **c_handles,
                   int64_t *num_elements);

/*
 * Those of them that the program has freed, and that only other types still use. One that a pending
 * request uses too can't be told from one that the program holds, and is left out.
 */
int mpid_type_list_freed(mpid_process_handle_t *process, mpid_address_t **c_handles,
                         int64_t *num_elements);

typedef struct {
    char *map_name;
    int size;
    /* 0 where this MPI has no such type. */
    mpid_address_t type_c_handle;
    int64_t type_fortran_handle;
    /* One KIND bit, and the LANG bit of each language that has the type. */
    enum mpid_type_bitmap_t kind;
} mpid_name_map_t;

/* Every predefined type. Where two names share a handle, the usual one comes first. */
int mpid_type_query_predefined_map(mpid_process_handle_t *process, mpid_name_map_t **map,
                                   int64_t *num_elements);

/* Describing a type */

enum mpid_type_info_bitmap_t {
    /* Has a name in mpi.h, unlike the types from MPI_Type_create_f90_real and its like. */
    MPID_TYPE_INFO_PREDEFINED = 0x1,
    MPID_TYPE_INFO_COMMITTED = 0x2,
    /* The target's MPI knows that any count of this type is one block with no gaps. */
    MPID_TYPE_INFO_CONTIGUOUS = 0x4
};

typedef struct {
    char *key_name;
    char *value;
} mpid_keyvalue_pair_t;

/*
 * An unnamed type's name is "". `type_real_extent` is the true extent. The two Fortran handles are
 * equal, and are -1 until Open MPI has needed one. `extra_info` ends with a NULL key, and has "mpi"
 * (the kind of MPI), "address" (of its object) and "references" (its count of them).
 */
int mpid_type_query_basic(mpid_type_handle_t *handle, char **type_name,
                          enum mpid_type_info_bitmap_t *type_bitflags, int64_t *type_size,
                          int64_t *type_extent, int64_t *type_real_extent,
                          int64_t *type_fortran_handle, int64_t *type_fortran90_handle,
                          mpid_address_t *type_c_handle, mpid_keyvalue_pair_t **extra_info);

/* A predefined type's name in mpi.h, even if it was renamed, or else NULL. Not to be freed. */
int mpid_type_query_standard_name(mpid_type_handle_t *handle, const char **name);

/* As MPI_Type_get_extent and MPI_Type_get_true_extent give them, with the upper bounds. */
int mpid_type_query_bounds(mpid_type_handle_t *handle, int64_t *lb, int64_t *ub, int64_t *true_lb,
                           int64_t *true_ub);

/* The same for every MPI. Unlike in MPI, a pair type such as MPI_DOUBLE_INT is a STRUCT. */
enum mpid_combiner {
    MPID_COMBINER_NAMED = 0,
    MPID_COMBINER_DUP = 1,
    MPID_COMBINER_CONTIGUOUS = 2,
    MPID_COMBINER_VECTOR = 3,
    MPID_COMBINER_HVECTOR = 4,
    MPID_COMBINER_INDEXED = 5,
    MPID_COMBINER_HINDEXED = 6,
    MPID_COMBINER_INDEXED_BLOCK = 7,
    MPID_COMBINER_HINDEXED_BLOCK = 8,
    MPID_COMBINER_STRUCT = 9,
    MPID_COMBINER_SUBARRAY = 10,
    MPID_COMBINER_DARRAY = 11,
    MPID_COMBINER_F90_REAL = 12,
    MPID_COMBINER_F90_COMPLEX = 13,
    MPID_COMBINER_F90_INTEGER = 14,
    MPID_COMBINER_RESIZED = 15
};

int mpid_type_query_combiner_kind(mpid_type_handle_t *handle, enum mpid_combiner *combiner);

/* "vector", "f90_real" and so on, or NULL for no combiner. Not to be freed. */
const char *mpid_combiner_name(enum mpid_combiner combiner);

/* The lengths of the arrays that mpid_type_query_combiner() fills. */
int mpid_type_query_envelope(mpid_type_handle_t *handle, int64_t *num_integers,
                             int64_t *num_addresses, int64_t *num_datatypes);

/*
 * What the target's MPI_Type_get_contents would give, with that MPI's own constants. A large-count
 * type is laid out like its classic twin. An array may be larger than needed, or NULL; one that is
 * too small is an error. `mpi_handles` gets C handles. Each of `dbg_handles` is the caller's to
 * free. Following them round a cycle in damaged memory ends in MPID_ERR_CORRUPT.
 */
int mpid_type_query_combiner(mpid_type_handle_t *handle, int64_t max_integers,
                             int64_t max_addresses, int64_t max_datatypes, int64_t integers[],
                             int64_t addresses[], mpid_address_t mpi_handles[],
                             mpid_type_handle_t *dbg_handles[]);

/* The arguments of MPI's type constructors. */
typedef enum {
    mpid_attr_end = 0,
    mpid_attr_count = 1,
    mpid_attr_blocklength = 2,
    mpid_attr_stride = 3,
    mpid_attr_arr_of_blocklengths = 4,
    mpid_attr_arr_of_displacements = 5,
    mpid_attr_arr_of_types = 6,
    mpid_attr_ndims = 7,
    mpid_attr_arr_of_sizes = 8,
    mpid_attr_arr_of_subsizes = 9,
    mpid_attr_arr_of_starts = 10,
    mpid_attr_size = 11,
    mpid_attr_rank = 12,
    mpid_attr_arr_of_gsizes = 13,
    mpid_attr_arr_of_distribs = 14,
    mpid_attr_arr_of_dargs = 15,
    mpid_attr_arr_of_psizes = 16,
    mpid_attr_precision = 17,
    mpid_attr_range = 18,
    mpid_attr_lb = 19,
    mpid_attr_extent = 20,
    mpid_order = 21,
    mpid_oldtype = 22
} mpid_attr;

/* What a dictionary item's value points to: `len` of these, and 1 unless it is an array. */
typedef enum {
    mpid_int = 1,      /* int64_t */
    mpid_int_arr = 2,  /* int64_t */
    mpid_dtype = 3,    /* mpid_address_t: a C handle, for mpid_type_query() */
    mpid_dtype_arr = 4 /* mpid_address_t */
} mpid_type;

/* Constants in constructor arguments, the same for every MPI. */
enum {
    MPID_ORDER_C = 0,
    MPID_ORDER_FORTRAN = 1,
    MPID_DISTRIBUTE_BLOCK = 0,
    MPID_DISTRIBUTE_CYCLIC = 1,
    MPID_DISTRIBUTE_NONE = 2,
    MPID_DISTRIBUTE_DFLT_DARG = -1,
    /* A precision or range that was MPI_UNDEFINED. */
    MPID_UNDEFINED = -32766
};

typedef struct {
    mpid_attr attr;
    mpid_type type;
    int len;
    void *value;
} mpid_dict_item;

/* The constructor's arguments in MPI's order, ended by mpid_attr_end. A NAMED type has none. */
int mpid_type_query_constructor(mpid_type_handle_t *handle, mpid_dict_item **result);

/* "count", "subsizes" and so on, or NULL for no argument. Not to be freed. */
const char *mpid_attr_name(mpid_attr attr);

/*
 * Type maps
 *
 * A map says which basic elements a type has, in which order, and at which bytes. It is as small as
 * the constructors' arguments, and no query expands it. It needs no target once it is made, so maps
 * from different processes and MPIs can be compared. Any number of threads may query one.
 */

int mpid_type_query_typemap(mpid_type_handle_t *handle, mpid_typemap_t **map);

/* What the queries above said of a type, kept for when its process is gone. */
typedef struct {
    /* Any number that tells it from the others, and that their arguments call it by. */
    mpid_address_t handle;
    /* NULL for a derived type. */
    const char *standard_name;
    enum mpid_combiner combiner;
    /* For a predefined type, a size of -1 stands for its usual layout on 64-bit Linux. */
    int64_t size, extent;
    /* As mpid_type_query_constructor() gives them, in any order. NULL for none. */
    const mpid_dict_item *arguments;
} mpid_type_description_t;

/* The map of types[0]. Its parts are among the others. Nothing of `types` is kept. */
int mpid_typemap_create(const mpid_type_description_t types[], int64_t num_types,
                        mpid_typemap_t **map);

/* NULL is fine. */
int mpid_typemap_free(mpid_typemap_t *map);

typedef struct {
    /* A standard name, or one such as "f90_real(6, 30)". It lasts as long as the map. */
    const char *name;
    /* In bytes, from the start of the buffer. */
    int64_t offset, size;
} mpid_element_t;

/* Counts from 0 in the order of sending, and runs on into further copies of the type. */
int mpid_typemap_query_element(const mpid_typemap_t *map, int64_t index, mpid_element_t *element);

enum mpid_overlap {
    MPID_OVERLAP_NO = 0,
    MPID_OVERLAP_YES = 1,
    /* The type is both too irregular to reason about and too large to go through. */
    MPID_OVERLAP_UNKNOWN = 2
};

typedef struct {
    int64_t elements, size;
    /* The first byte that it touches, and the one after the last. Both 0 if there is none. */
    int64_t start, end;
    /* Whether some byte is touched twice, and if so one such byte. */
    enum mpid_overlap overlap;
    int64_t overlap_offset;
} mpid_totals_t;

/* For a buffer of `count` of the type. */
int mpid_typemap_query_totals(const mpid_typemap_t *map, int64_t count, mpid_totals_t *totals);

typedef struct {
    int64_t start, end;
    /* How often each byte is touched: 0 in a gap, and more than 1 in an overlap. */
    int64_t times;
} mpid_byte_range_t;

/*
 * The first ranges of a buffer of `count` of the type, in order of address, each starting where the
 * one before ends. There are at most `max_ranges`, and the work is bounded in proportion. They are
 * all of them if the last ends where the totals do.
 */
int mpid_typemap_query_ranges(const mpid_typemap_t *map, int64_t count, int64_t max_ranges,
                              mpid_byte_range_t **ranges, int64_t *num_ranges);

enum mpid_verdict {
    MPID_MATCH_EXACT = 0,
    /* The send fits, and fills only the start of the receive, which MPI allows. */
    MPID_MATCH_SHORTER = 1,
    /* They agree as far as the receive goes, but the send goes on. */
    MPID_MATCH_TRUNCATED = 2,
    MPID_MATCH_DIFFERENT = 3
};

typedef struct {
    enum mpid_verdict verdict;
    /* One side is all MPI_PACKED, which matches anything, so only the sizes were compared. */
    int is_packed;
    /* How many elements agree, and so the index of the first that doesn't. 0 if packed. */
    int64_t agreeing;
    /* A receive that overlaps itself is an error in MPI, whatever the verdict. */
    mpid_totals_t send, receive;
} mpid_match_t;

/* MPI's rule: elements match if they have the same name, wherever they lie. */
int mpid_typemap_match(const mpid_typemap_t *send, int64_t send_count,
                       const mpid_typemap_t *receive, int64_t receive_count, mpid_match_t *match);

/* Communicators. Each handle that these give is the caller's to free. */

/* `language` is one MPID_TYPE_LANG_*. A 32-bit handle may be sign- or zero-extended. */
int mpid_comm_query(mpid_process_handle_t *process, langHandle comm, int language,
                    mpid_comm_handle_t **handle);

/* "MPI_COMM_WORLD" and "MPI_COMM_SELF" are found even if renamed. Of namesakes it is the first. */
int mpid_comm_query_by_name(mpid_process_handle_t *process, const char *name,
                            mpid_comm_handle_t **handle);

/* NULL is fine. */
int mpid_comm_handle_free(mpid_comm_handle_t *handle);

/* The C handles of all live communicators, MPI_COMM_WORLD first, with those of the MPI itself. */
int mpid_comm_list(mpid_process_handle_t *process, mpid_address_t **c_handles,
                   int64_t *num_elements);

enum mpid_comm_info_bitmap_t {
    MPID_COMM_INFO_PREDEFINED = 0x1,
    MPID_COMM_INFO_INTERCOMM = 0x2,
    /* Known to be a part of another that the MPI made for itself. Not all such can be told. */
    MPID_COMM_INFO_INTERNAL = 0x4
};

/* An unnamed communicator's name is "". The rank and size are those of the local group. */
int mpid_comm_query_basic(mpid_comm_handle_t *handle, char **comm_name,
                          enum mpid_comm_info_bitmap_t *comm_bitflags, int *comm_rank,
                          int *comm_size, int64_t *comm_fortran_handle,
                          mpid_address_t *comm_c_handle);

/* A member from another job, as after MPI_Comm_spawn or MPI_Comm_connect. */
enum { MPID_NOT_IN_WORLD = -1 };

/*
 * The members in order of rank, as ranks of the target's MPI_COMM_WORLD. An intracommunicator has 0
 * remote ones, and NULL for their array. The numbers alone can be had even where the arrays are
 * MPID_ERR_UNAVAILABLE.
 */
int mpid_comm_query_procs(mpid_comm_handle_t *handle, int *num_local, int **local, int *num_remote,
                          int **remote);

enum mpid_topology_kind {
    MPID_TOPOLOGY_NONE = 0,
    MPID_TOPOLOGY_CARTESIAN = 1,
    MPID_TOPOLOGY_GRAPH = 2,
    MPID_TOPOLOGY_DIST_GRAPH = 3
};

typedef struct {
    enum mpid_topology_kind kind;
    /* As MPI_Cart_get gives them, with periods of 0 or 1. `ndims` is 0 for other kinds. */
    int ndims;
    int *dims, *periods, *coords;
    /* This rank's sources and destinations in a neighbourhood collective. */
    int indegree, outdegree;
} mpid_topology_t;

/* For mpid_free(). */
int mpid_comm_query_topo(mpid_comm_handle_t *handle, mpid_topology_t **topology);

/*
 * The number that tells a communicator's messages from others. It is the same in every member, and
 * on both sides of an intercommunicator. Communicators with no member in common may share one.
 */
int mpid_comm_query_context(mpid_comm_handle_t *handle, int64_t *context);

/*
 * Requests and messages
 *
 * A rank here is a rank of the communicator, and of its remote group in an intercommunicator. A
 * value that can't be read is MPID_UNKNOWN, and a handle that can't be read is 0.
 */

/* Special ranks and tags, the same for every MPI. */
enum {
    MPID_ANY_SOURCE = -1,
    MPID_ANY_TAG = -1,
    MPID_PROC_NULL = -2,
    MPID_ROOT = -3,
    MPID_UNKNOWN = -4
};

/* `language` is one MPID_TYPE_LANG_*. MPI_REQUEST_NULL is MPID_ERR_NOT_FOUND. */
int mpid_request_query(mpid_process_handle_t *process, langHandle request, int language,
                       mpid_request_handle_t **handle);

/* NULL is fine. */
int mpid_request_handle_free(mpid_request_handle_t *handle);

/* The C handles of all pending requests, with those that blocking calls and collectives made. */
int mpid_request_list(mpid_process_handle_t *process, mpid_address_t **c_handles,
                      int64_t *num_elements);

enum mpid_request_kind {
    /* One-sided, file, partitioned and generalised requests. */
    MPID_REQUEST_OTHER = 0,
    MPID_REQUEST_SEND = 1,
    MPID_REQUEST_RECEIVE = 2,
    /* Of a nonblocking collective, such as MPI_Ibarrier. */
    MPID_REQUEST_COLLECTIVE = 3
};

enum mpid_request_info_bitmap_t {
    /* Waiting for it would return at once: it is complete, or persistent and not started. */
    MPID_REQUEST_INFO_COMPLETE = 0x1,
    /* Known to have met its other side, so that its data is in flight. */
    MPID_REQUEST_INFO_MATCHED = 0x2,
    /* Known to be a receive that no message has matched yet. */
    MPID_REQUEST_INFO_UNMATCHED = 0x4,
    /* The MPI made it for a collective, so its tag is not the program's. */
    MPID_REQUEST_INFO_INTERNAL = 0x8,
    MPID_REQUEST_INFO_PERSISTENT = 0x10
};

/* What MPI matches a send and a receive by. */
typedef struct {
    /* A C handle, for mpid_comm_query(). */
    mpid_address_t comm;
    /* The destination of a send, and otherwise the source. */
    int peer;
    int tag;
    /* The size of the message, or of a receive's buffer. */
    int64_t bytes;
} mpid_envelope_t;

int mpid_request_query_basic(mpid_request_handle_t *handle, enum mpid_request_kind *kind,
                             enum mpid_request_info_bitmap_t *request_bitflags,
                             mpid_envelope_t *envelope, mpid_address_t *request_c_handle);

/* The address of the 4 bytes that the MPI writes when the request completes, for a watchpoint. */
int mpid_request_query_completion(mpid_request_handle_t *handle, mpid_address_t *address);

typedef struct {
    mpid_envelope_t envelope;
    /* The MPI sent it for a collective, so its tag is not the program's. */
    int is_internal;
} mpid_message_t;

/* The unexpected messages: those that have arrived, and that no receive has matched. */
int mpid_message_list(mpid_process_handle_t *process, mpid_message_t **messages,
                      int64_t *num_elements);

/*
 * Threads
 *
 * These need a stopped process, a core, or callbacks of MPID_CALLBACKS_VERSION_THREADS, and the
 * files of the target's program and libraries. Stacks need no MPI in the target.
 */

/* The kernel's ids of the threads, or a debugger's own. */
int mpid_thread_list(mpid_process_handle_t *process, int64_t **threads, int64_t *num_elements);

enum mpid_frame_info_bitmap_t {
    /* Inside the thread's MPI call, or in a library of the MPI. */
    MPID_FRAME_INFO_MPI = 0x1,
    /* The compiler put it inside the next frame, whose address it shares. */
    MPID_FRAME_INFO_INLINED = 0x2,
    /* A Python frame. Together they replace the interpreter's frames, and share one address. */
    MPID_FRAME_INFO_INTERPRETED = 0x4
};

typedef struct {
    /* The program counter, which in a frame that has made a call is the return address. */
    mpid_address_t address;
    /* The path of the program or library, and the address from its start. NULL and 0 if unknown. */
    const char *module;
    mpid_address_t offset;
    /* NULL, NULL and 0 if unknown. C++ is demangled. A line needs debug information. */
    const char *function, *file;
    int line;
    enum mpid_frame_info_bitmap_t flags;
} mpid_frame_t;

enum mpid_stack_info_bitmap_t {
    /* The outermost frames are missing: the stack is damaged or too deep, or a file is. */
    MPID_STACK_INFO_TRUNCATED = 0x1,
    /* The MPI started this thread for itself, so it runs none of the program's code. */
    MPID_STACK_INFO_MPI_THREAD = 0x2
};

/* The frames, innermost first. */
int mpid_thread_query_stack(mpid_process_handle_t *process, int64_t thread, mpid_frame_t **frames,
                            int64_t *num_frames, enum mpid_stack_info_bitmap_t *stack_bitflags);

/* What a call waits for. */
enum mpid_call_kind {
    /* Any other call, and one whose name is unknown. */
    MPID_CALL_OTHER = 0,
    /* MPI_Send, MPI_Ssend and MPI_Rsend. */
    MPID_CALL_SEND = 1,
    /* MPI_Recv, and the probes. */
    MPID_CALL_RECEIVE = 2,
    MPID_CALL_SENDRECV = 3,
    /* MPI_Wait, MPI_Waitall, MPI_Test and MPI_Testall. */
    MPID_CALL_WAIT_ALL = 4,
    /* MPI_Waitany, MPI_Waitsome, MPI_Testany and MPI_Testsome. */
    MPID_CALL_WAIT_ANY = 5,
    /*
     * Any blocking call that all members of a communicator, a file or a window must make. For
     * MPI_Comm_create_group and MPI_Intercomm_create, they are the members of the call's groups.
     */
    MPID_CALL_COLLECTIVE = 6,
    /* A collective that waits only for the rank's neighbours in a topology. */
    MPID_CALL_NEIGHBOR_COLLECTIVE = 7,
    MPID_CALL_INIT = 8,
    MPID_CALL_FINALIZE = 9
};

typedef struct {
    /* As in C, such as "MPI_Recv", whatever the language and with no "_c". NULL if unknown. */
    const char *name;
    enum mpid_call_kind kind;
    /* It returns without waiting, as MPI_Test and MPI_Iprobe do. */
    int is_poll;
    /* Where it will return to in the program, and the index of the frame that made it. */
    mpid_address_t return_address;
    int64_t caller_frame;
    /*
     * Its arguments. One that the call doesn't have, or that is lost, is MPID_UNKNOWN or a handle
     * of 0.
     */
    mpid_address_t comm;
    int dest, send_tag, source, receive_tag, root;
    /* Of its first buffer, where the call has one count for that. */
    int64_t count;
    mpid_address_t datatype;
    /* The C handles that it waits for, without MPI_REQUEST_NULL. The number may be MPID_UNKNOWN. */
    int64_t num_requests;
    const mpid_address_t *requests;
} mpid_call_t;

/*
 * The MPI call that the thread is in, for mpid_free(), or NULL if it is in none. Where too little
 * of the stack can be read to tell, the result is MPID_ERR_UNAVAILABLE.
 */
int mpid_thread_query_call(mpid_process_handle_t *process, int64_t thread, mpid_call_t **call);

/* The entry of a function of the MPI library, such as "PMPI_Test", for a breakpoint. */
int mpid_process_find_mpi_function(mpid_process_handle_t *process, const char *name,
                                   mpid_address_t *address);

/*
 * NULL if the arguments of calls are followed in this process. Otherwise a sentence, not to be
 * freed, on whether this build or the process's MPI is the reason.
 */
const char *mpid_call_limitation(mpid_process_handle_t *process);

#ifdef __cplusplus
}
#endif

#endif
