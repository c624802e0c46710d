/* The queries that find types: by handle, by name, or all of them. */
#include "address_list.h"
#include "error.h"
#include "handle.h"
#include "model/predefined.h"

#include <stdlib.h>
#include <string.h>

int mpid_type_query(mpid_process_handle_t *process, langHandle type, int language,
                    mpid_type_handle_t **handle)
{
    struct type_info info;
    int error = check_language(language);
    if (!error)
        error = process_find_mpi(process);
    if (!error)
        error = process->backend->read_type(process->mpi, type, language, &info);
    return error ? error : type_handle_new(process, &info, handle);
}

int mpid_ext_type_query(mpid_process_handle_t *process, const void *type, size_t length,
                        int language, mpid_type_handle_t **handle)
{
    uint32_t narrow;
    uint64_t wide;
    if (!type || (length != sizeof narrow && length != sizeof wide))
        return ERROR(MPID_ERR_BAD_ARGUMENT, "a handle has 4 or 8 bytes, not %zu",
                     type ? length : 0);
    memcpy(length == sizeof narrow ? (void *)&narrow : (void *)&wide, type, length);
    return mpid_type_query(process, length == sizeof narrow ? narrow : wide, language, handle);
}

struct name_search {
    const char *name;
    bool found;
    struct type_info info;
};

static bool visit_until_named(void *data, const struct type_info *info)
{
    struct name_search *search = data;
    if (strcmp(info->name, search->name) != 0)
        return true;
    /* A freed type lives on in its parents, and its name may have gone to one that is in use. */
    bool is_committed = info->flags & MPID_TYPE_INFO_COMMITTED;
    if (!search->found || is_committed)
        search->info = *info;
    search->found = true;
    return !is_committed;
}

static bool read_predefined(mpid_process_handle_t *process, const struct predefined_type *type,
                            struct type_info *info)
{
    return process->backend->read_predefined(process->mpi, type, info);
}

int mpid_type_query_by_name(mpid_process_handle_t *process, const char *name,
                            mpid_type_handle_t **handle)
{
    if (!name || !*name)
        return ERROR(MPID_ERR_BAD_ARGUMENT, "the name is empty");
    int error = process_find_mpi(process);
    if (error)
        return error;

    struct name_search search = {.name = name};
    const struct predefined_type *standard = predefined_named(name);
    search.found = standard && read_predefined(process, standard, &search.info);
    /* A program may rename a predefined type. */
    for (size_t i = 0; !search.found && i < predefined_type_count; i++)
        search.found = read_predefined(process, &predefined_types[i], &search.info) &&
                       strcmp(search.info.name, name) == 0;
    if (!search.found)
        error = process->backend->visit_types(process->mpi, visit_until_named, &search);
    if (error)
        return error;
    if (!search.found)
        return ERROR(MPID_ERR_NOT_FOUND, "%s has no datatype named \"%s\"", process->target.name,
                     name);
    return type_handle_new(process, &search.info, handle);
}

static bool collect_handle(void *list, const struct type_info *info)
{
    return address_list_add(list, info->c_handle);
}

int mpid_type_list(mpid_process_handle_t *process, mpid_address_t **c_handles,
                   int64_t *num_elements)
{
    struct address_list list = {0};
    int error = process_find_mpi(process);
    if (!error)
        error = process->backend->visit_types(process->mpi, collect_handle, &list);
    return address_list_hand_over(&list, error, c_handles, num_elements);
}

/* One allocation, so that mpid_free() frees the names too. */
static mpid_name_map_t *make_map(mpid_process_handle_t *process)
{
    size_t size = predefined_type_count * sizeof(mpid_name_map_t);
    for (size_t i = 0; i < predefined_type_count; i++)
        size += strlen(predefined_types[i].name) + 1;
    mpid_name_map_t *map = calloc(1, size);
    if (!map)
        return NULL;
    char *names = (char *)&map[predefined_type_count];
    for (size_t i = 0; i < predefined_type_count; i++) {
        const struct predefined_type *type = &predefined_types[i];
        map[i].map_name = names;
        map[i].kind = (enum mpid_type_bitmap_t)type->kind;
        names = stpcpy(names, type->name) + 1;
        struct type_info info;
        if (read_predefined(process, predefined_named(type->name), &info)) {
            map[i].size = (int)info.size;
            map[i].type_c_handle = info.c_handle;
            map[i].type_fortran_handle = info.fortran_handle;
        }
    }
    return map;
}

int mpid_type_query_predefined_map(mpid_process_handle_t *process, mpid_name_map_t **map,
                                   int64_t *num_elements)
{
    int error = process_find_mpi(process);
    if (error)
        return error;
    if (map) {
        mpid_name_map_t *made = make_map(process);
        if (!made)
            return OUT_OF_MEMORY();
        *map = made;
    }
    SET_OUTPUT(num_elements, (int64_t)predefined_type_count);
    return MPID_SUCCESS;
}
