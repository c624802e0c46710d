/* Finds the types that the program has freed: only the types made from them still refer to them. */
#include "address_list.h"
#include "process.h"

#include <stdlib.h>

struct search {
    mpid_process_handle_t *process;
    /* A type stands here once for each reference that another's constructor holds to it. */
    struct address_list parts;
    struct address_list freed;
};

static bool collect_parts(void *data, const struct type_info *info)
{
    struct search *search = data;
    struct type_contents contents;
    /* A parent that can't be read leaves its parts with references to spare, so none is blamed. */
    if (!info->contents_address ||
        search->process->backend->read_contents(search->process->mpi, info, &contents))
        return true;
    for (int64_t i = 0; i < contents.lengths[DATATYPES]; i++)
        address_list_add(&search->parts, (mpid_address_t)contents.arrays[DATATYPES][i]);
    free(contents.arrays[INTEGERS]);
    return !search->parts.out_of_memory;
}

static size_t count_below(const struct address_list *sorted, mpid_address_t limit)
{
    size_t low = 0, high = sorted->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (sorted->items[middle] < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool collect_if_freed(void *data, const struct type_info *info)
{
    struct search *search = data;
    size_t uses = count_below(&search->parts, info->c_handle + 1) -
                  count_below(&search->parts, info->c_handle);
    return uses == 0 || (int64_t)uses != info->references ||
           address_list_add(&search->freed, info->c_handle);
}

int mpid_type_list_freed(mpid_process_handle_t *process, mpid_address_t **c_handles,
                         int64_t *num_elements)
{
    struct search search = {.process = process};
    int error = process_find_mpi(process);
    if (!error)
        error = process->backend->visit_types(process->mpi, collect_parts, &search);
    if (!error && search.parts.out_of_memory)
        error = OUT_OF_MEMORY();
    if (!error && search.parts.count > 0) {
        qsort(search.parts.items, search.parts.count, sizeof *search.parts.items,
              compare_addresses);
        error = process->backend->visit_types(process->mpi, collect_if_freed, &search);
    }
    free(search.parts.items);
    return address_list_hand_over(&search.freed, error, c_handles, num_elements);
}
