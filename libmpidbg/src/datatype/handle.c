#include "handle.h"

#include "error.h"
#include "model/predefined.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int type_handle_new(mpid_process_handle_t *process, const struct type_info *info,
                    mpid_type_handle_t **handle)
{
    if (!handle)
        return MPID_SUCCESS;
    mpid_type_handle_t *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_MEMORY();
    made->process = process;
    made->generation = process->generation;
    made->info = *info;
    made->contents = (struct type_contents){0};
    made->depth = 1;
    made->checkpoint = info->c_handle;
    process->references++;
    *handle = made;
    return MPID_SUCCESS;
}

int type_handle_new_child(const mpid_type_handle_t *parent, mpid_address_t c_handle,
                          mpid_type_handle_t **handle)
{
    if (c_handle == parent->checkpoint || c_handle == parent->info.c_handle)
        return ERROR(MPID_ERR_CORRUPT, "type %#" PRIx64 " is damaged: it contains itself",
                     c_handle);
    mpid_process_handle_t *process = parent->process;
    struct type_info info;
    int error = process->backend->read_type(process->mpi, c_handle, MPID_TYPE_LANG_C, &info);
    if (error)
        return ERROR(error == MPID_ERR_NOT_FOUND ? MPID_ERR_CORRUPT : error,
                     "type %#" PRIx64 " has a damaged part: %s", parent->info.c_handle,
                     mpid_last_error());
    error = type_handle_new(process, &info, handle);
    if (error)
        return error;
    mpid_type_handle_t *child = *handle;
    child->depth = parent->depth + 1;
    bool at_power_of_two = (child->depth & (child->depth - 1)) == 0;
    child->checkpoint = at_power_of_two ? c_handle : parent->checkpoint;
    return MPID_SUCCESS;
}

int type_handle_check(const mpid_type_handle_t *handle)
{
    if (!handle)
        return ERROR(MPID_ERR_BAD_ARGUMENT, "the type is NULL");
    return process_check_generation(handle->process, handle->generation, "type");
}

int mpid_type_handle_free(mpid_type_handle_t *handle)
{
    if (!handle)
        return MPID_SUCCESS;
    process_release(handle->process);
    free(handle->contents.arrays[INTEGERS]);
    free(handle);
    return MPID_SUCCESS;
}

/* One allocation, so that mpid_free() frees the strings too. */
static mpid_keyvalue_pair_t *make_extra_info(const mpid_type_handle_t *handle)
{
    static const char *const keys[] = {"mpi", "address", "references"};
    enum { KEY_COUNT = sizeof keys / sizeof *keys, STRING_SIZE = 32 };
    struct {
        mpid_keyvalue_pair_t pairs[KEY_COUNT + 1];
        char keys[KEY_COUNT][STRING_SIZE], values[KEY_COUNT][STRING_SIZE];
    } *block = calloc(1, sizeof *block);
    if (!block)
        return NULL;
    snprintf(block->values[0], STRING_SIZE, "%s", handle->process->backend->name);
    snprintf(block->values[1], STRING_SIZE, "%#" PRIx64, handle->info.address);
    snprintf(block->values[2], STRING_SIZE, "%" PRId64, handle->info.references);
    for (int i = 0; i < KEY_COUNT; i++) {
        snprintf(block->keys[i], STRING_SIZE, "%s", keys[i]);
        block->pairs[i] = (mpid_keyvalue_pair_t){block->keys[i], block->values[i]};
    }
    return block->pairs;
}

int mpid_type_query_basic(mpid_type_handle_t *handle, char **type_name,
                          enum mpid_type_info_bitmap_t *type_bitflags, int64_t *type_size,
                          int64_t *type_extent, int64_t *type_real_extent,
                          int64_t *type_fortran_handle, int64_t *type_fortran90_handle,
                          mpid_address_t *type_c_handle, mpid_keyvalue_pair_t **extra_info)
{
    int error = type_handle_check(handle);
    if (error)
        return error;
    const struct type_info *info = &handle->info;
    char *name = type_name ? strdup(info->name) : NULL;
    mpid_keyvalue_pair_t *extra = extra_info ? make_extra_info(handle) : NULL;
    if ((type_name && !name) || (extra_info && !extra)) {
        free(name);
        free(extra);
        return OUT_OF_MEMORY();
    }
    SET_OUTPUT(type_name, name);
    SET_OUTPUT(type_bitflags, (enum mpid_type_info_bitmap_t)info->flags);
    SET_OUTPUT(type_size, info->size);
    SET_OUTPUT(type_extent, info->extent);
    SET_OUTPUT(type_real_extent, info->true_extent);
    SET_OUTPUT(type_fortran_handle, info->fortran_handle);
    SET_OUTPUT(type_fortran90_handle, info->fortran_handle);
    SET_OUTPUT(type_c_handle, info->c_handle);
    SET_OUTPUT(extra_info, extra);
    return MPID_SUCCESS;
}

int mpid_type_query_standard_name(mpid_type_handle_t *handle, const char **name)
{
    int error = type_handle_check(handle);
    if (!error)
        SET_OUTPUT(name, handle->info.predefined ? handle->info.predefined->name : NULL);
    return error;
}

int mpid_type_query_bounds(mpid_type_handle_t *handle, int64_t *lb, int64_t *ub, int64_t *true_lb,
                           int64_t *true_ub)
{
    int error = type_handle_check(handle);
    if (error)
        return error;
    const struct type_info *info = &handle->info;
    SET_OUTPUT(lb, info->lb);
    SET_OUTPUT(ub, info->lb + info->extent);
    SET_OUTPUT(true_lb, info->true_lb);
    SET_OUTPUT(true_ub, info->true_lb + info->true_extent);
    return MPID_SUCCESS;
}
