#include "handle.h"

#include "error.h"

#include <stdlib.h>
#include <string.h>

int comm_handle_new(mpid_process_handle_t *process, const struct comm_info *info,
                    mpid_comm_handle_t **handle)
{
    if (!handle)
        return MPID_SUCCESS;
    mpid_comm_handle_t *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_MEMORY();
    *made = (mpid_comm_handle_t){process, process->generation, *info};
    process->references++;
    *handle = made;
    return MPID_SUCCESS;
}

int comm_handle_check(const mpid_comm_handle_t *handle)
{
    if (!handle)
        return ERROR(MPID_ERR_BAD_ARGUMENT, "the communicator is NULL");
    return process_check_generation(handle->process, handle->generation, "communicator");
}

int mpid_comm_handle_free(mpid_comm_handle_t *handle)
{
    if (handle)
        process_release(handle->process);
    free(handle);
    return MPID_SUCCESS;
}

int mpid_comm_query_basic(mpid_comm_handle_t *handle, char **comm_name,
                          enum mpid_comm_info_bitmap_t *comm_bitflags, int *comm_rank,
                          int *comm_size, int64_t *comm_fortran_handle,
                          mpid_address_t *comm_c_handle)
{
    int error = comm_handle_check(handle);
    if (error)
        return error;
    const struct comm_info *info = &handle->info;
    char *name = comm_name ? strdup(info->name) : NULL;
    if (comm_name && !name)
        return OUT_OF_MEMORY();
    SET_OUTPUT(comm_name, name);
    SET_OUTPUT(comm_bitflags, (enum mpid_comm_info_bitmap_t)info->flags);
    SET_OUTPUT(comm_rank, info->rank);
    SET_OUTPUT(comm_size, info->size);
    SET_OUTPUT(comm_fortran_handle, info->fortran_handle);
    SET_OUTPUT(comm_c_handle, info->c_handle);
    return MPID_SUCCESS;
}

static bool take_first(void *first, const struct comm_info *info)
{
    *(struct comm_info *)first = *info;
    return false;
}

/* The one member that is known beforehand: the target itself. */
static int check_own_place(const mpid_comm_handle_t *handle, const int local[])
{
    const mpid_process_handle_t *process = handle->process;
    struct comm_info world = {0};
    int error = process->backend->visit_comms(process->mpi, take_first, &world);
    if (!error && local[handle->info.rank] != world.rank)
        return comm_damaged(&handle->info, "members");
    return error;
}

/* `*members` is to be freed either way. */
static int read_group(const mpid_comm_handle_t *handle, enum comm_group group, int **members)
{
    const mpid_process_handle_t *process = handle->process;
    int size = group_size(&handle->info, group);
    if (size == 0)
        return MPID_SUCCESS;
    *members = calloc((size_t)size, sizeof **members);
    if (!*members)
        return OUT_OF_MEMORY();
    int error = process->backend->read_members(process->mpi, &handle->info, group, *members);
    return error || group == REMOTE_GROUP ? error : check_own_place(handle, *members);
}

int mpid_comm_query_procs(mpid_comm_handle_t *handle, int *num_local, int **local, int *num_remote,
                          int **remote)
{
    int *local_members = NULL, *remote_members = NULL;
    int error = comm_handle_check(handle);
    if (!error && local)
        error = read_group(handle, LOCAL_GROUP, &local_members);
    if (!error && remote)
        error = read_group(handle, REMOTE_GROUP, &remote_members);
    if (error) {
        free(local_members);
        free(remote_members);
        return error;
    }
    SET_OUTPUT(num_local, handle->info.size);
    SET_OUTPUT(local, local_members);
    SET_OUTPUT(num_remote, handle->info.remote_size);
    SET_OUTPUT(remote, remote_members);
    return MPID_SUCCESS;
}

int mpid_comm_query_context(mpid_comm_handle_t *handle, int64_t *context)
{
    int error = comm_handle_check(handle);
    if (error)
        return error;
    /* The two sides of an intercommunicator have the same pair, the other way round. */
    const struct comm_info *info = &handle->info;
    SET_OUTPUT(context, info->send_context < info->receive_context ? info->send_context
                                                                   : info->receive_context);
    return MPID_SUCCESS;
}
