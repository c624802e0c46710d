/* The query for a thread's MPI call. */
#include "arguments.h"
#include "error.h"
#include "lost_arguments.h"
#include "python.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A call's requests take 32 MiB then. */
enum { MAX_CALL_REQUESTS = 1 << 22 };

/* One allocation, so that mpid_free() frees the name and the requests too. */
struct packed_call {
    mpid_call_t call;
    char name[FUNCTION_NAME_SIZE];
    mpid_address_t requests[];
};

static int size_of_parameter(const struct mpi_backend *backend, const struct mpi_function *function,
                             char letter)
{
    switch (letter) {
    case '.':
        return 0;
    case PARAMETER_COMM:
    case PARAMETER_DATATYPE:
        return (int)backend->handle_size;
    case PARAMETER_COUNT:
        return function->is_large_count ? sizeof(int64_t) : sizeof(int32_t);
    case PARAMETER_REQUESTS:
        return sizeof(mpid_address_t);
    default:
        return sizeof(int32_t);
    }
}

/* NULL if the function has no such parameter, or its value is lost. */
static const uint64_t *value_of(const char *signature, const struct argument arguments[],
                                enum parameter parameter)
{
    const char *place = strchr(signature, (int)parameter);
    return place && arguments[place - signature].is_known ? &arguments[place - signature].value
                                                          : NULL;
}

static int rank_of(const struct mpi_backend *backend, const uint64_t *value)
{
    return value ? neutral_rank(&backend->constants, (int32_t)*value) : MPID_UNKNOWN;
}

static int tag_of(const struct mpi_backend *backend, const uint64_t *value)
{
    return value ? neutral_tag(&backend->constants, (int32_t)*value) : MPID_UNKNOWN;
}

static void take_arguments(mpid_process_handle_t *process, const struct mpi_function *function,
                           const struct argument arguments[], mpid_call_t *call)
{
    const struct mpi_backend *backend = process->backend;
    const char *signature = function->signature;
    const uint64_t *comm = value_of(signature, arguments, PARAMETER_COMM);
    const uint64_t *datatype = value_of(signature, arguments, PARAMETER_DATATYPE);
    const uint64_t *count = value_of(signature, arguments, PARAMETER_COUNT);
    call->comm = comm ? *comm : 0;
    call->datatype = datatype ? *datatype : 0;
    if (count && *count <= (function->is_large_count ? INT64_MAX : INT32_MAX))
        call->count = (int64_t)*count;
    call->dest = rank_of(backend, value_of(signature, arguments, PARAMETER_DEST));
    call->source = rank_of(backend, value_of(signature, arguments, PARAMETER_SOURCE));
    call->root = rank_of(backend, value_of(signature, arguments, PARAMETER_ROOT));
    call->send_tag = tag_of(backend, value_of(signature, arguments, PARAMETER_SEND_TAG));
    call->receive_tag = tag_of(backend, value_of(signature, arguments, PARAMETER_RECEIVE_TAG));
}

/* Makes room for the requests, so `*packed` may move. Returns an error code. */
static int take_requests(mpid_process_handle_t *process, const char *signature,
                         const struct argument arguments[], struct packed_call **packed)
{
    const uint64_t one = 1, *array = value_of(signature, arguments, PARAMETER_REQUESTS);
    const uint64_t *count = strchr(signature, PARAMETER_REQUEST_COUNT)
                                ? value_of(signature, arguments, PARAMETER_REQUEST_COUNT)
                                : &one;
    if (!array || !count || *count > MAX_CALL_REQUESTS)
        return MPID_SUCCESS;
    struct packed_call *larger = realloc(*packed, sizeof *larger + *count * sizeof(mpid_address_t));
    if (!larger)
        return OUT_OF_MEMORY();
    *packed = larger;
    size_t size = process->backend->handle_size;
    int64_t kept = 0;
    for (uint64_t i = 0; i < *count; i++) {
        mpid_address_t handle = 0;
        if (!memory_read(&process->memory, *array + i * size, &handle, size))
            return MPID_SUCCESS;
        if (!process->backend->is_null_request(process->mpi, handle))
            larger->requests[kept++] = handle;
    }
    larger->call.num_requests = kept;
    return MPID_SUCCESS;
}

/* The process's MPI must have been found. */
static const char *limitation_of_mpi(const mpid_process_handle_t *process)
{
    const struct mpi_backend *backend = process->backend;
    return backend->call_limitation ? backend->call_limitation(process->mpi) : NULL;
}

const char *mpid_call_limitation(mpid_process_handle_t *process)
{
    const char *of_mpi = process_find_mpi(process) ? NULL : limitation_of_mpi(process);
    return of_mpi ? of_mpi : recovery_limitation();
}

static int add_arguments(mpid_process_handle_t *process, const struct stack *stack,
                         const struct mpi_entry *entry, struct packed_call **packed)
{
    const char *signature = entry->function.signature;
    struct argument arguments[MAX_PARAMETERS] = {0};
    /* The values mean nothing until it is known which MPI they belong to. */
    if (!signature || !*signature || process_find_mpi(process) != MPID_SUCCESS ||
        limitation_of_mpi(process))
        return MPID_SUCCESS;
    for (size_t i = 0; signature[i]; i++)
        arguments[i].size = size_of_parameter(process->backend, &entry->function, signature[i]);
    recover_arguments(&process->unwinder->modules, stack, entry, arguments);
    take_arguments(process, &entry->function, arguments, &(*packed)->call);
    find_lost_arguments(process, stack, entry, &(*packed)->call);
    return take_requests(process, signature, arguments, packed);
}

static int64_t caller_frame(const struct stack *stack, int64_t thread, const struct call_site *site)
{
    struct python_stack python = python_stack_of(stack, thread);
    size_t caller = python_caller(&python, stack, site->program.caller);
    free(python.items);
    return (int64_t)caller;
}

static int describe_call(mpid_process_handle_t *process, const struct stack *stack, int64_t thread,
                         const struct call_site *site, mpid_call_t **call)
{
    const struct mpi_function *function = &site->program.function;
    struct packed_call *packed = malloc(sizeof *packed);
    if (!packed)
        return OUT_OF_MEMORY();
    packed->call = (mpid_call_t){.kind = function->kind,
                                 .is_poll = function->is_poll,
                                 .return_address = stack->items[site->program.caller].pc,
                                 .caller_frame = caller_frame(stack, thread, site),
                                 .dest = MPID_UNKNOWN,
                                 .send_tag = MPID_UNKNOWN,
                                 .source = MPID_UNKNOWN,
                                 .receive_tag = MPID_UNKNOWN,
                                 .root = MPID_UNKNOWN,
                                 .count = MPID_UNKNOWN,
                                 .num_requests = MPID_UNKNOWN};
    snprintf(packed->name, sizeof packed->name, "%s", function->name);
    int error = add_arguments(process, stack, &site->c_function, &packed);
    if (error) {
        free(packed);
        return error;
    }
    packed->call.name = *packed->name ? packed->name : NULL;
    packed->call.requests = packed->requests;
    *call = &packed->call;
    return MPID_SUCCESS;
}

int mpid_thread_query_call(mpid_process_handle_t *process, int64_t thread, mpid_call_t **call)
{
    struct stack stack;
    mpid_call_t *found = NULL;
    int error = unwind(process, thread, &stack);
    struct call_site site = error ? (struct call_site){0} : find_call_site(&stack);
    if (site.program.caller > 0 && site.program.caller < stack.count)
        error = describe_call(process, &stack, thread, &site, &found);
    else if (!error && stack.is_truncated)
        error =
            ERROR(MPID_ERR_UNAVAILABLE,
                  "can't tell what thread %" PRId64 " of %s has called: its stack can't be "
                  "followed past %s, whose file may be missing or changed",
                  thread, process->target.name,
                  stack.items[stack.count - 1].module ? stack.items[stack.count - 1].module->path
                                                      : "code in no library");
    free(stack.items);
    if (!error && call)
        *call = found;
    else
        free(found);
    return error;
}
