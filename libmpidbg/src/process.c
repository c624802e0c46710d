#include "process.h"

#include "error.h"

#include <stdlib.h>
#include <string.h>

/* MPICH's search goes through every module if need be, so it comes last. */
static const struct mpi_backend *const backends[] = {&openmpi_backend, &mpich_abi_backend,
                                                     &mpich_backend};

void mpid_free(void *result)
{
    free(result);
}

/* Takes over the target, even on failure. */
static int process_new(const struct target *target, mpid_process_handle_t **result)
{
    mpid_process_handle_t *process = calloc(1, sizeof *process);
    if (!process) {
        if (target->close)
            target->close(target->context);
        return OUT_OF_MEMORY();
    }
    process->target = *target;
    process->references = 1;
    memory_open(&process->memory, &process->target);
    if (!result)
        return mpid_process_free(process);
    *result = process;
    return MPID_SUCCESS;
}

int mpid_process_attach(int pid, mpid_process_handle_t **process)
{
    struct target target;
    int error = live_open(pid, true, &target);
    return error ? error : process_new(&target, process);
}

int mpid_process_open_running(int pid, mpid_process_handle_t **process)
{
    struct target target;
    int error = live_open(pid, false, &target);
    return error ? error : process_new(&target, process);
}

int mpid_process_open_core(const char *path, mpid_process_handle_t **process)
{
    if (!path)
        return ERROR(MPID_ERR_BAD_ARGUMENT, "the core's path is NULL");
    struct target target;
    int error = core_open(path, &target);
    return error ? error : process_new(&target, process);
}

int mpid_process_create(const mpid_callbacks_t *callbacks, void *context,
                        mpid_process_handle_t **process)
{
    if (!callbacks)
        return ERROR(MPID_ERR_BAD_ARGUMENT, "the callbacks are NULL");
    if (callbacks->version < MPID_CALLBACKS_VERSION ||
        callbacks->version > MPID_CALLBACKS_VERSION_THREADS)
        return ERROR(MPID_ERR_UNSUPPORTED,
                     "the callbacks have version %d, and this library knows %d and %d",
                     callbacks->version, MPID_CALLBACKS_VERSION, MPID_CALLBACKS_VERSION_THREADS);
    if (!callbacks->read_memory || !callbacks->list_writable_ranges)
        return ERROR(MPID_ERR_BAD_ARGUMENT, "read_memory and list_writable_ranges can't be NULL");
    struct target target = {.context = context, .name = "the target"};
    memcpy(&target.callbacks, callbacks,
           callbacks->version == MPID_CALLBACKS_VERSION ? offsetof(mpid_callbacks_t, list_threads)
                                                        : sizeof *callbacks);
    return process_new(&target, process);
}

int mpid_process_drop_caches(mpid_process_handle_t *process)
{
    if (!process)
        return ERROR(MPID_ERR_BAD_ARGUMENT, "the process is NULL");
    process->needs_refresh = true;
    process->generation++;
    memory_drop_cache(&process->memory);
    if (process->unwinder)
        process->close_unwinder(process->unwinder);
    process->unwinder = NULL;
    return MPID_SUCCESS;
}

int process_check_generation(const mpid_process_handle_t *process, uint64_t generation,
                             const char *noun)
{
    if (generation == process->generation)
        return MPID_SUCCESS;
    return ERROR(MPID_ERR_STALE,
                 "the target has run or been closed since this %s was found; query it again", noun);
}

int check_language(int language)
{
    if (language == MPID_TYPE_LANG_C || language == MPID_TYPE_LANG_FORTRAN)
        return MPID_SUCCESS;
    return ERROR(MPID_ERR_BAD_ARGUMENT,
                 "language %#x is neither MPID_TYPE_LANG_C nor MPID_TYPE_LANG_FORTRAN", language);
}

static void close_backend(mpid_process_handle_t *process)
{
    if (process->backend)
        process->backend->close(process->mpi);
    process->backend = NULL;
}

void process_release(mpid_process_handle_t *process)
{
    if (--process->references == 0)
        free(process);
}

int mpid_process_free(mpid_process_handle_t *process)
{
    if (!process)
        return MPID_SUCCESS;
    mpid_process_drop_caches(process);
    close_backend(process);
    memory_close(&process->memory);
    if (process->target.close)
        process->target.close(process->target.context);
    process_release(process);
    return MPID_SUCCESS;
}

static int explain_no_backend(const struct target *target, const struct module_ranges *ranges)
{
    for (size_t i = 0; i < ranges->count; i++)
        if (module_is_mpi_library(ranges->items[i].module))
            return ERROR(MPID_ERR_UNSUPPORTED,
                         "%s has loaded %s, which holds no tables of a known MPI", target->name,
                         ranges->items[i].module);
    return ERROR(MPID_ERR_NO_MPI,
                 "%s has no MPI library loaded; is it the launcher, or a script "
                 "around the MPI program?",
                 target->name);
}

int process_find_mpi(mpid_process_handle_t *process)
{
    if (!process)
        return ERROR(MPID_ERR_BAD_ARGUMENT, "the process is NULL");
    if (process->backend && process->needs_refresh && !process->backend->refresh(process->mpi))
        close_backend(process);
    process->needs_refresh = false;
    if (process->backend)
        return MPID_SUCCESS;
    struct module_ranges ranges;
    int error = module_ranges_list(&ranges, &process->target);
    if (error)
        return error;
    error = MPID_ERR_NO_MPI;
    for (size_t i = 0; error == MPID_ERR_NO_MPI && i < sizeof backends / sizeof(void *); i++) {
        error = backends[i]->open(&process->memory, &ranges, &process->mpi);
        if (!error)
            process->backend = backends[i];
    }
    if (error == MPID_ERR_NO_MPI)
        error = explain_no_backend(&process->target, &ranges);
    module_ranges_free(&ranges);
    return error;
}

int mpid_process_query_mpi(mpid_process_handle_t *process, const char **name, size_t *handle_size)
{
    int error = process_find_mpi(process);
    if (error)
        return error;
    SET_OUTPUT(name, process->backend->name);
    SET_OUTPUT(handle_size, process->backend->handle_size);
    return MPID_SUCCESS;
}
