#include "arguments.h"

#include "error.h"
#include "model/combiners.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

size_t stored_element_size(const struct stored *stored, enum stored_array array)
{
    if (array == TYPES)
        return stored->handle_size;
    return array == INTS ? sizeof(int32_t) : sizeof(int64_t);
}

static enum stored_array home_of(const struct stored *stored, const struct argument *argument)
{
    if (argument->array == DATATYPES)
        return TYPES;
    if (stored->lengths[COUNTS] != 0 && argument->traits & IS_COUNT)
        return COUNTS;
    return argument->array == INTEGERS ? INTS : AINTS;
}

static bool read_values(const struct stored *stored, enum stored_array array, int64_t first,
                        int64_t count, int64_t *out)
{
    size_t size = stored_element_size(stored, array);
    if (!memory_read(stored->memory, stored->starts[array] + (uint64_t)first * size, out,
                     (size_t)count * size))
        return false;
    /* Widened in place, from the end. */
    for (int64_t i = count - 1; size == sizeof(int32_t) && i >= 0; i--) {
        int32_t narrow;
        memcpy(&narrow, (const char *)out + (size_t)i * size, sizeof narrow);
        out[i] = array == TYPES ? (int64_t)(uint32_t)narrow : narrow;
    }
    return true;
}

/* Finds n, and checks that the stored lengths are the ones that this combiner has for that n. */
static bool lengths_agree(const struct stored *stored, int64_t *n)
{
    int64_t expected[STORED_ARRAY_COUNT] = {0};
    *n = 0;
    for (const struct argument *argument = combiner_arguments(stored->combiner); argument->attr;
         argument++) {
        enum stored_array home = home_of(stored, argument);
        if (argument->traits & GIVES_N &&
            (!read_values(stored, home, expected[home], 1, n) || *n < 0 || *n > INT64_MAX / 64))
            return false;
        expected[home] += argument_length(argument, *n);
    }
    return stored->combiner != MPID_COMBINER_NAMED &&
           memcmp(expected, stored->lengths, sizeof expected) == 0;
}

static bool read_arguments(const struct stored *stored, struct type_contents *contents)
{
    int64_t taken[STORED_ARRAY_COUNT] = {0}, given[CONTENTS_ARRAY_COUNT] = {0};
    for (const struct argument *argument = combiner_arguments(stored->combiner); argument->attr;
         argument++) {
        enum stored_array home = home_of(stored, argument);
        int64_t length = argument_length(argument, contents->n);
        int64_t *out = contents->arrays[argument->array] + given[argument->array];
        if (!read_values(stored, home, taken[home], length, out))
            return false;
        taken[home] += length;
        given[argument->array] += length;
    }
    return true;
}

int arguments_unreadable(const struct type_info *info)
{
    return ERROR(MPID_ERR_READ, "can't read the arguments of type %#" PRIx64 " at %#" PRIx64,
                 info->c_handle, info->contents_address);
}

int arguments_read(const struct stored *stored, const struct type_info *info,
                   struct type_contents *contents)
{
    int64_t n;
    if (!lengths_agree(stored, &n))
        return ERROR(MPID_ERR_CORRUPT,
                     "type %#" PRIx64 " is damaged: its arguments fit no combiner", info->c_handle);
    int64_t total = 0;
    for (int array = 0; array < STORED_ARRAY_COUNT; array++)
        total += stored->lengths[array];
    if (total > MAX_ARGUMENT_VALUES)
        return ERROR(MPID_ERR_UNSUPPORTED,
                     "type %#" PRIx64 " has %" PRId64 " arguments, and the limit is %d",
                     info->c_handle, total, MAX_ARGUMENT_VALUES);

    int error = contents_allocate(contents, stored->combiner, n);
    if (error || read_arguments(stored, contents))
        return error;
    free(contents->arrays[INTEGERS]);
    *contents = (struct type_contents){0};
    return arguments_unreadable(info);
}
