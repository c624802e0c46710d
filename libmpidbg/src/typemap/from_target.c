/* Describes a target's type and all of its parts, each once, to make its map. */
#include "address_list.h"
#include "array.h"
#include "constructors.h"
#include "datatype/handle.h"
#include "error.h"

#include <search.h>

/* Those whose arguments are NULL have only their handle yet. */
struct descriptions {
    mpid_type_description_t *items;
    size_t count, capacity;
    /* A tree of their handles. */
    void *known;
    int64_t argument_values;
};

static int add_handle(struct descriptions *types, mpid_address_t handle)
{
    if (tfind(&handle, &types->known, compare_addresses))
        return MPID_SUCCESS;
    mpid_address_t *key = malloc(sizeof *key);
    if (key)
        *key = handle;
    if (!key || !ARRAY_MAKE_ROOM(types) || !tsearch(key, &types->known, compare_addresses)) {
        free(key);
        return OUT_OF_MEMORY();
    }
    types->items[types->count++] = (mpid_type_description_t){.handle = handle};
    return MPID_SUCCESS;
}

static int describe(mpid_type_handle_t *type, mpid_type_description_t *description)
{
    mpid_dict_item *arguments = NULL;
    int error = mpid_type_query_constructor(type, &arguments);
    mpid_type_query_standard_name(type, &description->standard_name);
    description->combiner = type->contents.combiner;
    description->size = type->info.size;
    description->extent = type->info.extent;
    description->arguments = arguments;
    return error;
}

static int describe_nth(struct descriptions *types, mpid_type_handle_t *root, size_t nth)
{
    mpid_type_handle_t *type = root;
    int error =
        nth == 0 ? MPID_SUCCESS : type_handle_new_child(root, types->items[nth].handle, &type);
    if (error)
        return error;
    error = describe(type, &types->items[nth]);
    for (int array = 0; array < CONTENTS_ARRAY_COUNT; array++)
        types->argument_values += type->contents.lengths[array];
    if (!error && types->argument_values > MAX_ARGUMENT_VALUES)
        error = ERROR(MPID_ERR_UNSUPPORTED,
                      "the type and its parts have more arguments than the limit of %d",
                      MAX_ARGUMENT_VALUES);
    if (type != root)
        mpid_type_handle_free(type);
    const mpid_dict_item *parts = error ? NULL : description_parts(&types->items[nth]);
    for (int i = 0; parts && i < parts->len && !error; i++)
        error = add_handle(types, ((const mpid_address_t *)parts->value)[i]);
    return error;
}

int mpid_type_query_typemap(mpid_type_handle_t *handle, mpid_typemap_t **map)
{
    struct descriptions types = {0};
    int error = type_handle_check(handle);
    if (!error)
        error = add_handle(&types, handle->info.c_handle);
    for (size_t i = 0; i < types.count && !error; i++)
        error = describe_nth(&types, handle, i);
    if (!error)
        error = mpid_typemap_create(types.items, (int64_t)types.count, map);
    for (size_t i = 0; i < types.count; i++)
        free((void *)types.items[i].arguments);
    free(types.items);
    tdestroy(types.known, free);
    return error;
}
