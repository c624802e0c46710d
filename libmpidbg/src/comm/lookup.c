/* The queries that find communicators: by handle, by name, or all of them. */
#include "address_list.h"
#include "error.h"
#include "handle.h"

#include <string.h>

int mpid_comm_query(mpid_process_handle_t *process, langHandle comm, int language,
                    mpid_comm_handle_t **handle)
{
    struct comm_info info;
    int error = check_language(language);
    if (!error)
        error = process_find_mpi(process);
    if (!error)
        error = process->backend->read_comm(process->mpi, comm, language, &info);
    return error ? error : comm_handle_new(process, &info, handle);
}

struct name_search {
    const char *name;
    bool found;
    struct comm_info info;
};

static bool visit_until_named(void *data, const struct comm_info *info)
{
    struct name_search *search = data;
    search->info = *info;
    search->found = strcmp(info->name, search->name) == 0 ||
                    strcmp(info->default_name, search->name) == 0 ||
                    (info->standard_name && strcmp(info->standard_name, search->name) == 0);
    return !search->found;
}

int mpid_comm_query_by_name(mpid_process_handle_t *process, const char *name,
                            mpid_comm_handle_t **handle)
{
    if (!name || !*name)
        return ERROR(MPID_ERR_BAD_ARGUMENT, "the name is empty");
    struct name_search search = {.name = name};
    int error = process_find_mpi(process);
    if (!error)
        error = process->backend->visit_comms(process->mpi, visit_until_named, &search);
    if (!error && !search.found)
        return ERROR(MPID_ERR_NOT_FOUND, "%s has no communicator named \"%s\"",
                     process->target.name, name);
    return error ? error : comm_handle_new(process, &search.info, handle);
}

static bool collect_handle(void *list, const struct comm_info *info)
{
    return address_list_add(list, info->c_handle);
}

int mpid_comm_list(mpid_process_handle_t *process, mpid_address_t **c_handles,
                   int64_t *num_elements)
{
    struct address_list list = {0};
    int error = process_find_mpi(process);
    if (!error)
        error = process->backend->visit_comms(process->mpi, collect_handle, &list);
    return address_list_hand_over(&list, error, c_handles, num_elements);
}
