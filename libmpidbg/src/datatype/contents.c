/* The queries about how a type was built. */
#include "error.h"
#include "handle.h"
#include "model/combiners.h"
#include "model/predefined.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* MPIs differ in whether they record a pair's structure, and in how. Its bounds tell it all. */
static int describe_pair(mpid_type_handle_t *handle)
{
    const mpid_process_handle_t *process = handle->process;
    const struct predefined_type *pair = handle->info.predefined;
    struct type_info first, second;
    if (!process->backend->read_predefined(process->mpi, predefined_named(pair->first), &first) ||
        !process->backend->read_predefined(process->mpi, predefined_named(pair->second), &second) ||
        first.size + second.size != handle->info.size ||
        handle->info.true_extent < handle->info.size)
        return ERROR(MPID_ERR_CORRUPT, "%s is damaged: it doesn't fit its members", pair->name);

    struct type_contents *contents = &handle->contents;
    int error = contents_allocate(contents, MPID_COMBINER_STRUCT, 2);
    if (error)
        return error;
    int64_t values[] = {2,
                        1,
                        1,
                        0,
                        handle->info.true_extent - second.size,
                        (int64_t)first.c_handle,
                        (int64_t)second.c_handle};
    memcpy(contents->arrays[INTEGERS], values, sizeof values);
    return MPID_SUCCESS;
}

static int load_contents(mpid_type_handle_t *handle)
{
    int error = type_handle_check(handle);
    if (error || handle->contents.arrays[INTEGERS])
        return error;
    const mpid_process_handle_t *process = handle->process;
    if (!handle->info.predefined)
        return process->backend->read_contents(process->mpi, &handle->info, &handle->contents);
    if (handle->info.predefined->first)
        return describe_pair(handle);
    return contents_allocate(&handle->contents, MPID_COMBINER_NAMED, 0);
}

int mpid_type_query_combiner_kind(mpid_type_handle_t *handle, enum mpid_combiner *combiner)
{
    int error = load_contents(handle);
    if (!error)
        SET_OUTPUT(combiner, handle->contents.combiner);
    return error;
}

int mpid_type_query_envelope(mpid_type_handle_t *handle, int64_t *num_integers,
                             int64_t *num_addresses, int64_t *num_datatypes)
{
    int error = load_contents(handle);
    if (error)
        return error;
    SET_OUTPUT(num_integers, handle->contents.lengths[INTEGERS]);
    SET_OUTPUT(num_addresses, handle->contents.lengths[ADDRESSES]);
    SET_OUTPUT(num_datatypes, handle->contents.lengths[DATATYPES]);
    return MPID_SUCCESS;
}

static int open_children(const mpid_type_handle_t *handle, mpid_type_handle_t *children[])
{
    const struct type_contents *contents = &handle->contents;
    for (int64_t i = 0; i < contents->lengths[DATATYPES]; i++) {
        int error = type_handle_new_child(handle, (mpid_address_t)contents->arrays[DATATYPES][i],
                                          &children[i]);
        while (error && i-- > 0) {
            mpid_type_handle_free(children[i]);
            children[i] = NULL;
        }
        if (error)
            return error;
    }
    return MPID_SUCCESS;
}

int mpid_type_query_combiner(mpid_type_handle_t *handle, int64_t max_integers,
                             int64_t max_addresses, int64_t max_datatypes, int64_t integers[],
                             int64_t addresses[], mpid_address_t mpi_handles[],
                             mpid_type_handle_t *dbg_handles[])
{
    int error = load_contents(handle);
    if (error)
        return error;
    const int64_t *lengths = handle->contents.lengths;
    if ((integers && max_integers < lengths[INTEGERS]) ||
        (addresses && max_addresses < lengths[ADDRESSES]) ||
        ((mpi_handles || dbg_handles) && max_datatypes < lengths[DATATYPES]))
        return ERROR(MPID_ERR_TOO_SMALL,
                     "the arrays are too small for %" PRId64 " integers, %" PRId64
                     " addresses and %" PRId64 " datatypes",
                     lengths[INTEGERS], lengths[ADDRESSES], lengths[DATATYPES]);
    error = dbg_handles ? open_children(handle, dbg_handles) : MPID_SUCCESS;
    void *outputs[CONTENTS_ARRAY_COUNT] = {integers, addresses, mpi_handles};
    for (int array = 0; !error && array < CONTENTS_ARRAY_COUNT; array++)
        if (outputs[array])
            memcpy(outputs[array], handle->contents.arrays[array],
                   (size_t)lengths[array] * sizeof(int64_t));
    return error;
}

/* False for an order or a distribution that this MPI doesn't have. */
static bool make_neutral(const struct mpi_constants *mpi, mpid_attr attr, int64_t *value)
{
    int64_t own = *value;
    if (attr == mpid_order) {
        *value = own == mpi->order_c ? MPID_ORDER_C : MPID_ORDER_FORTRAN;
        return own == mpi->order_c || own == mpi->order_fortran;
    }
    if (attr == mpid_attr_arr_of_distribs) {
        *value = own == mpi->distribute_block    ? MPID_DISTRIBUTE_BLOCK
                 : own == mpi->distribute_cyclic ? MPID_DISTRIBUTE_CYCLIC
                                                 : MPID_DISTRIBUTE_NONE;
        return *value != MPID_DISTRIBUTE_NONE || own == mpi->distribute_none;
    }
    if (attr == mpid_attr_arr_of_dargs && own == mpi->default_darg)
        *value = MPID_DISTRIBUTE_DFLT_DARG;
    if ((attr == mpid_attr_precision || attr == mpid_attr_range) && own == mpi->undefined)
        *value = MPID_UNDEFINED;
    return true;
}

static int fill_dictionary(const mpid_type_handle_t *handle, mpid_dict_item *item, int64_t *values)
{
    const struct type_contents *contents = &handle->contents;
    int64_t used[CONTENTS_ARRAY_COUNT] = {0};
    for (const struct argument *argument = combiner_arguments(contents->combiner); argument->attr;
         argument++) {
        int length = (int)argument_length(argument, contents->n);
        *item++ = (mpid_dict_item){argument->attr, argument_type(argument), length, values};
        for (int i = 0; i < length; i++, values++) {
            *values = contents->arrays[argument->array][used[argument->array]++];
            if (!make_neutral(&handle->process->backend->constants, argument->attr, values))
                return ERROR(MPID_ERR_CORRUPT,
                             "type %#" PRIx64 " is damaged: its %s is no constant",
                             handle->info.c_handle, mpid_attr_name(argument->attr));
        }
    }
    return MPID_SUCCESS;
}

int mpid_type_query_constructor(mpid_type_handle_t *handle, mpid_dict_item **result)
{
    int error = load_contents(handle);
    if (error)
        return error;
    const struct type_contents *contents = &handle->contents;
    size_t item_count = 1, value_count = 0;
    for (const struct argument *argument = combiner_arguments(contents->combiner); argument->attr;
         argument++) {
        item_count++;
        value_count += (size_t)argument_length(argument, contents->n);
    }
    /* One allocation, so that mpid_free() frees the values too. Zeros end the list. */
    mpid_dict_item *items = calloc(1, item_count * sizeof *items + value_count * sizeof(int64_t));
    if (!items)
        return OUT_OF_MEMORY();
    error = fill_dictionary(handle, items, (int64_t *)&items[item_count]);
    if (error || !result)
        free(items);
    else
        *result = items;
    return error;
}
