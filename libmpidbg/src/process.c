#include "process.h"

#include "error.h"

#include <stdlib.h>
#include <string.h>

static const struct mpi_backend *const backends[] = {&mpich_backend};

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
    process->holders = 1;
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
    if (callbacks->version != MPID_CALLBACKS_VERSION)
        return ERROR(MPID_ERR_UNSUPPORTED,
                     "the callbacks have version %d, and this library knows %d", callbacks->version,
                     MPID_CALLBACKS_VERSION);
    if (!callbacks->read_memory || !callbacks->list_writable_ranges)
        return ERROR(MPID_ERR_BAD_ARGUMENT, "read_memory and list_writable_ranges can't be NULL");
    struct target target = {.callbacks = *callbacks, .context = context, .name = "the target"};
    return process_new(&target, process);
}

int mpid_process_drop_caches(mpid_process_handle_t *process)
{
    if (!process)
        return ERROR(MPID_ERR_BAD_ARGUMENT, "the process is NULL");
    if (process->backend)
        process->backend->close(process->mpi);
    process->backend = NULL;
    process->generation++;
    memory_drop_cache(&process->memory);
    return MPID_SUCCESS;
}

void process_release(mpid_process_handle_t *process)
{
    if (--process->holders == 0)
        free(process);
}

int mpid_process_free(mpid_process_handle_t *process)
{
    if (!process)
        return MPID_SUCCESS;
    mpid_process_drop_caches(process);
    memory_close(&process->memory);
    if (process->target.close)
        process->target.close(process->target.context);
    process_release(process);
    return MPID_SUCCESS;
}

static int explain_no_backend(const struct target *target, const struct module_ranges *ranges)
{
    const char *library = NULL;
    for (size_t i = 0; i < ranges->count; i++) {
        const char *module = ranges->items[i].module;
        if (strstr(module, "/libopen-pal"))
            return ERROR(MPID_ERR_UNSUPPORTED,
                         "%s uses Open MPI, and only MPICH and its derivatives can be read",
                         target->name);
        if (!library && module_is_mpi_library(module))
            library = module;
    }
    if (library)
        return ERROR(MPID_ERR_UNSUPPORTED, "%s has loaded %s, which holds no tables of a known MPI",
                     target->name, library);
    return ERROR(MPID_ERR_NO_MPI,
                 "%s has no MPI library loaded; is it the launcher, or a script "
                 "around the MPI program?",
                 target->name);
}

int process_find_mpi(mpid_process_handle_t *process)
{
    if (!process)
        return ERROR(MPID_ERR_BAD_ARGUMENT, "the process is NULL");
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
