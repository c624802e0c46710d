#include "comm_index.h"

#include "address_list.h"
#include "array.h"

/* Neither MPI has more contexts. */
enum { MAX_COMMS = 1 << 16 };

struct comm_index_entry {
    uint64_t value;
    const struct comm_info *comm;
};

static bool add_comm(void *data, const struct comm_info *info)
{
    struct comm_index *index = data;
    /* A damaged communicator has only its handle. */
    if (info->address == 0)
        return true;
    if (!ARRAY_MAKE_ROOM(index)) {
        index->out_of_memory = true;
        return false;
    }
    index->items[index->count++] = *info;
    return index->count < MAX_COMMS;
}

static uint64_t value_of(const struct comm_info *comm, enum comm_key key)
{
    if (key == BY_ADDRESS)
        return comm->address;
    return (uint64_t)(key == BY_SEND_CONTEXT ? comm->send_context : comm->receive_context);
}

int comm_index_build(struct comm_index *index, const struct mpi_backend *backend, void *mpi)
{
    int error = backend->visit_comms(mpi, add_comm, index);
    if (error || index->out_of_memory)
        return error ? error : OUT_OF_MEMORY();
    if (index->count == 0)
        return ERROR(MPID_ERR_UNAVAILABLE, "requests are unavailable without MPI_COMM_WORLD");
    for (enum comm_key key = 0; key < COMM_KEY_COUNT; key++) {
        struct comm_index_entry *sorted = index->sorted[key] = calloc(index->count, sizeof *sorted);
        if (!sorted)
            return OUT_OF_MEMORY();
        for (size_t i = 0; i < index->count; i++)
            sorted[i] =
                (struct comm_index_entry){value_of(&index->items[i], key), &index->items[i]};
        qsort(sorted, index->count, sizeof *sorted, compare_addresses);
    }
    return MPID_SUCCESS;
}

void comm_index_free(struct comm_index *index)
{
    for (enum comm_key key = 0; key < COMM_KEY_COUNT; key++)
        free(index->sorted[key]);
    free(index->items);
    *index = (struct comm_index){0};
}

/* Two intercommunicators may send with one context, which their remote groups chose. */
const struct comm_info *comm_index_find(const struct comm_index *index, enum comm_key key,
                                        uint64_t value)
{
    const struct comm_index_entry *first = index->sorted[key], *last = first + index->count - 1;
    const struct comm_index_entry *found =
        bsearch(&value, first, index->count, sizeof *first, compare_addresses);
    if (!found || (found > first && found[-1].value == value) ||
        (found < last && found[1].value == value))
        return NULL;
    return found->comm;
}

void envelope_set_comm(mpid_envelope_t *envelope, const struct comm_info *comm)
{
    envelope->comm = comm ? comm->c_handle : 0;
    if (comm && envelope->peer >= peer_count(comm))
        envelope->peer = MPID_UNKNOWN;
}
