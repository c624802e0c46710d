/* The lists of pending requests and of unexpected messages. */
#include "address_list.h"
#include "array.h"
#include "error.h"
#include "process.h"

static bool collect_handle(void *list, const struct request_info *info)
{
    return address_list_add(list, info->c_handle);
}

int mpid_request_list(mpid_process_handle_t *process, mpid_address_t **c_handles,
                      int64_t *num_elements)
{
    struct address_list list = {0};
    int error = process_find_mpi(process);
    if (!error)
        error = process->backend->visit_requests(process->mpi, collect_handle, &list);
    return address_list_hand_over(&list, error, c_handles, num_elements);
}

struct messages {
    mpid_message_t *items;
    size_t count, capacity;
    bool out_of_memory;
};

static bool collect_message(void *data, const mpid_message_t *message)
{
    struct messages *messages = data;
    if (!ARRAY_MAKE_ROOM(messages)) {
        messages->out_of_memory = true;
        return false;
    }
    messages->items[messages->count++] = *message;
    return true;
}

int mpid_message_list(mpid_process_handle_t *process, mpid_message_t **messages,
                      int64_t *num_elements)
{
    struct messages list = {0};
    int error = process_find_mpi(process);
    if (!error)
        error = process->backend->visit_messages(process->mpi, collect_message, &list);
    if (!error && list.out_of_memory)
        error = OUT_OF_MEMORY();
    if (error || !messages)
        free(list.items);
    else
        *messages = list.items;
    if (!error)
        SET_OUTPUT(num_elements, (int64_t)list.count);
    return error;
}
