/* The debugger's handle of one request, and the queries about it. */
#include "error.h"
#include "process.h"

#include <stdlib.h>

struct mpid_request_handle {
    mpid_process_handle_t *process;
    uint64_t generation;
    struct request_info info;
};

int mpid_request_query(mpid_process_handle_t *process, langHandle request, int language,
                       mpid_request_handle_t **handle)
{
    struct request_info info;
    int error = check_language(language);
    if (!error)
        error = process_find_mpi(process);
    if (!error)
        error = process->backend->read_request(process->mpi, request, language, &info);
    if (error || !handle)
        return error;
    mpid_request_handle_t *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_MEMORY();
    *made = (mpid_request_handle_t){process, process->generation, info};
    process->references++;
    *handle = made;
    return MPID_SUCCESS;
}

int mpid_request_handle_free(mpid_request_handle_t *handle)
{
    if (handle)
        process_release(handle->process);
    free(handle);
    return MPID_SUCCESS;
}

static int check_handle(const mpid_request_handle_t *handle)
{
    if (!handle)
        return ERROR(MPID_ERR_BAD_ARGUMENT, "the request is NULL");
    return process_check_generation(handle->process, handle->generation, "request");
}

int mpid_request_query_basic(mpid_request_handle_t *handle, enum mpid_request_kind *kind,
                             enum mpid_request_info_bitmap_t *request_bitflags,
                             mpid_envelope_t *envelope, mpid_address_t *request_c_handle)
{
    int error = check_handle(handle);
    if (error)
        return error;
    SET_OUTPUT(kind, handle->info.kind);
    SET_OUTPUT(request_bitflags, (enum mpid_request_info_bitmap_t)handle->info.flags);
    SET_OUTPUT(envelope, handle->info.envelope);
    SET_OUTPUT(request_c_handle, handle->info.c_handle);
    return MPID_SUCCESS;
}

int mpid_request_query_completion(mpid_request_handle_t *handle, mpid_address_t *address)
{
    int error = check_handle(handle);
    if (error)
        return error;
    if (!handle->info.completion)
        return ERROR(MPID_ERR_UNAVAILABLE, "request %#" PRIx64 " was complete from the start",
                     handle->info.c_handle);
    SET_OUTPUT(address, handle->info.completion);
    return MPID_SUCCESS;
}
