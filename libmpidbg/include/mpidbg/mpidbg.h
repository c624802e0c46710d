/*
 * libmpidbg: what an MPI handle is, in another process or in a core file.
 *
 * It only reads the target's memory. It links no MPI, and the target needs no preload, relink or
 * debug information.
 *
 * Every function that returns int returns MPID_SUCCESS or an mpid_error, whose cause
 * mpid_last_error() then gives. Any output pointer may be NULL. Outputs are set only on success.
 * A process and its types are for one thread at a time, which may be any thread.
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
    /* Not a datatype, or no type of that name. */
    MPID_ERR_NOT_FOUND = 11,
    /* The target's memory contradicts itself. */
    MPID_ERR_CORRUPT = 12,
    MPID_ERR_TOO_SMALL = 13,
    /* The type dates from before mpid_process_drop_caches() or mpid_process_free(). */
    MPID_ERR_STALE = 14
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

#define MPID_CALLBACKS_VERSION 1

/* Takes one range, from `start` up to but not including `end`. `module` is copied. */
typedef void mpid_range_visitor_t(void *visitor_data, const char *module, mpid_address_t start,
                                  mpid_address_t end);

/* A debugger's access to its target. Each returns 0 on success. */
typedef struct {
    /* MPID_CALLBACKS_VERSION. Later versions only add members. */
    int version;
    /* All `length` bytes, or failure. */
    int (*read_memory)(void *context, mpid_address_t address, void *buffer, size_t length);
    /* May be NULL. `module` is where the symbol is expected, and may be ignored. */
    int (*find_symbol)(void *context, const char *module, const char *name,
                       mpid_address_t *address);
    /* Calls `visit` for each writable range (.data, .bss) of the executable and its libraries. */
    int (*list_writable_ranges)(void *context, mpid_range_visitor_t *visit, void *visitor_data);
} mpid_callbacks_t;

/* `callbacks` is copied. `context` is passed to each, and must outlast the process handle. */
int mpid_process_create(const mpid_callbacks_t *callbacks, void *context,
                        mpid_process_handle_t **process);

/* Call this after the target has run. Earlier types become stale, and can only be freed. */
int mpid_process_drop_caches(mpid_process_handle_t *process);

/* Lets an attached process go on. Its types may be freed before or after. NULL is fine. */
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
 * on while another type or a request uses it.
 */
int mpid_type_list(mpid_process_handle_t *process, mpid_address_t **c_handles,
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
 * equal. `extra_info` ends with a NULL key, and has "mpi" (the kind of MPI), "address" (of its
 * object) and "references" (its count of them).
 */
int mpid_type_query_basic(mpid_type_handle_t *handle, char **type_name,
                          enum mpid_type_info_bitmap_t *type_bitflags, int64_t *type_size,
                          int64_t *type_extent, int64_t *type_real_extent,
                          int64_t *type_fortran_handle, int64_t *type_fortran90_handle,
                          mpid_address_t *type_c_handle, mpid_keyvalue_pair_t **extra_info);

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

#ifdef __cplusplus
}
#endif

#endif
