/* Copies a rank's state out of libmpidbg, and turns its ranks into those of MPI_COMM_WORLD. */
#ifndef MPIDBG_TOOL_READ_RANK_H
#define MPIDBG_TOOL_READ_RANK_H

#include "job.h"

/* The world ranks behind one of the rank's views, in the communicator's order. */
struct peers {
    int *ranks;
    int count;
    bool is_remote;
};

struct reader {
    struct job *job;
    mpid_process_handle_t *process;
    struct rank *rank;
    ARRAY_OF(struct peers) peers;
};

/* Makes a rank, with its number and the job's size where MPI has them. */
struct reader reader_start(struct job *job, mpid_process_handle_t *process);
/* Returns the rank, which is the caller's. */
struct rank *reader_finish(struct reader *reader);

/* Lines cost more than calls do, so frames may be left out. */
void read_threads(struct reader *reader, bool with_frames);
/* Reads one thread with its frames, even if it is idle or the MPI's. Returns an error code. */
int read_one_thread(struct reader *reader, int64_t id);

/* Reads requests and unexpected messages, and completes the calls that were read with them. */
void read_queues(struct reader *reader);

/* Returns an error code. On failure the request is of an unknown kind. */
int read_request(struct reader *reader, langHandle handle, int language, struct request *request);

/* Returns NULL for a handle of 0, or one that is no communicator. */
const struct comm_view *read_view(struct reader *reader, mpid_address_t handle);
/* Special ranks stay as they are. */
int peer_in_world(const struct reader *reader, const struct comm_view *view, int peer);

#endif
