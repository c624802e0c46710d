#include "read_rank.h"

struct reader reader_start(struct job *job, mpid_process_handle_t *process)
{
    struct reader reader = {.job = job, .process = process, .rank = rank_new()};
    mpid_comm_handle_t *world = NULL;
    if (!mpid_comm_query_by_name(process, "MPI_COMM_WORLD", &world))
        mpid_comm_query_basic(world, NULL, NULL, &reader.rank->rank, &reader.rank->job_size, NULL,
                              NULL);
    mpid_comm_handle_free(world);
    return reader;
}

struct rank *reader_finish(struct reader *reader)
{
    for (size_t i = 0; i < reader->peers.count; i++)
        mpid_free(reader->peers.items[i].ranks);
    free(reader->peers.items);
    rank_trim(reader->rank);
    return reader->rank;
}

static bool are_in_world(const struct reader *reader, const int ranks[], int count)
{
    for (int i = 0; i < count; i++)
        if (ranks[i] < 0 || ranks[i] >= reader->rank->job_size)
            return false;
    return true;
}

static const struct comm *read_members(struct reader *reader, mpid_comm_handle_t *handle,
                                       struct peers *peers)
{
    int *local, *remote, local_count, remote_count;
    if (mpid_comm_query_procs(handle, &local_count, &local, &remote_count, &remote))
        return NULL;
    const struct comm *shared = NULL;
    if (local_count > 0 && are_in_world(reader, local, local_count) &&
        are_in_world(reader, remote, remote_count)) {
        struct comm comm = {MPID_UNKNOWN,
                            {rank_set_of(local, local_count), rank_set_of(remote, remote_count)}};
        mpid_comm_query_context(handle, &comm.context);
        shared = job_comm(reader->job, comm);
    }
    *peers = remote ? (struct peers){remote, remote_count, true}
                    : (struct peers){local, local_count, false};
    mpid_free(remote ? local : NULL);
    return shared;
}

const struct comm_view *read_view(struct reader *reader, mpid_address_t handle)
{
    for (size_t i = reader->rank->views.count; i-- > 0;)
        if (reader->rank->views.items[i]->handle == handle)
            return reader->rank->views.items[i];
    mpid_comm_handle_t *comm;
    if (!handle || mpid_comm_query(reader->process, handle, MPID_TYPE_LANG_C, &comm))
        return NULL;
    char *name = NULL;
    struct peers peers = {0};
    mpid_comm_query_basic(comm, &name, NULL, NULL, NULL, NULL, NULL);
    struct comm_view view = {.handle = handle,
                             .name = job_string(reader->job, name),
                             .comm = read_members(reader, comm, &peers)};
    mpid_free(name);
    mpid_comm_handle_free(comm);
    APPEND(&reader->peers, peers);
    return rank_add_view(reader->rank, view);
}

int peer_in_world(const struct reader *reader, const struct comm_view *view, int peer)
{
    if (peer == MPID_ANY_SOURCE || peer == MPID_PROC_NULL)
        return peer;
    const struct peers *peers = comm_of(view) ? &reader->peers.items[view->index] : NULL;
    return peers && peer >= 0 && peer < peers->count ? peers->ranks[peer] : MPID_UNKNOWN;
}
