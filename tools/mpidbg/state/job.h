/*
 * What the ranks of a job were doing: their stacks, calls, requests and unexpected messages.
 *
 * Every rank here is a rank of MPI_COMM_WORLD. A number that can't be read is MPID_UNKNOWN. The
 * strings belong to the job, which keeps one copy of each, so equal strings have equal addresses.
 */
#ifndef MPIDBG_TOOL_JOB_H
#define MPIDBG_TOOL_JOB_H

#include "diagnostic.h"
#include "rank_set.h"

#include <mpidbg/mpidbg.h>

enum { MAX_JOB_SIZE = 1 << 22 };

/* A communicator, which all its members share. Handles differ between ranks, so it has none. */
struct comm {
    int64_t context;
    /* The second group is empty, except in an intercommunicator. */
    struct rank_set groups[2];
};

/* A communicator as one rank knows it. */
struct comm_view {
    mpid_address_t handle;
    /* NULL if it has no name. */
    const char *name;
    /* NULL if its members can't be read. */
    const struct comm *comm;
    /* Its place in the rank's list. */
    size_t index;
};

/* A request, a half of a blocking send or receive, or an unexpected message. */
struct request {
    enum mpid_request_kind kind;
    enum mpid_request_info_bitmap_t flags;
    /* NULL if unknown. */
    const struct comm_view *view;
    int peer, tag;
    int64_t bytes;
    /* The word that the MPI writes on completion, or 0. Snapshots don't keep it. */
    mpid_address_t completion;
};

typedef ARRAY_OF(struct request) request_array;

struct frame {
    /* Each is NULL or 0 if unknown. */
    const char *function, *file, *module;
    int line;
    mpid_address_t offset;
};

struct call {
    /* NULL outside MPI. */
    const char *name;
    enum mpid_call_kind kind;
    bool is_poll;
    /* The MPI is running a function of the program's, or reading or writing a file. */
    bool is_working;
    /* It has failed, or is MPI_Abort, and the MPI is ending the job. */
    bool is_aborting;
    const struct comm_view *view;
    int root;
    int64_t bytes;
    /* What it waits for: all of these, or any one. There are none if they can't be read. */
    request_array requests;
    bool waits_for_any;
    /* Snapshots don't keep the return address. */
    mpid_address_t return_address;
};

/* What became of a thread's call while the rank was watched. */
enum progress {
    PROGRESS_UNWATCHED,
    /* A call returned or was entered, or a request that it polls completed. */
    PROGRESS_MADE,
    /* A counter in the processor proves that none was made. */
    PROGRESS_NONE,
    /* It was in the same call at each look, which a healthy loop may be too. */
    PROGRESS_NONE_SEEN
};

enum activity {
    ACTIVITY_UNKNOWN,
    ACTIVITY_RUNNING,
    ACTIVITY_ASLEEP,
    /* It got too little of a processor to notice a message, or waits for a disk. */
    ACTIVITY_STARVED,
    ACTIVITY_STOPPED
};

struct thread {
    int64_t id;
    /* Innermost first, without the frames inside the MPI call. */
    ARRAY_OF(struct frame) frames;
    bool is_truncated;
    struct call call;
    /* For a thread outside MPI: the call with which it polls between sleeps, or NULL. */
    const char *polls_with;
    enum progress progress;
    enum activity activity;
};

struct rank {
    /* Each is -1 if unknown. */
    int rank, job_size, pid;
    const char *host;
    bool is_gone;
    /* Why its threads can't be read, or NULL. */
    const char *error;
    /* When it was watched, in milliseconds since 1970. Both are 0 if it wasn't. */
    int64_t watched_from, watched_to;
    ARRAY_OF(struct comm_view *) views;
    /* Without the MPI's own threads, and the idle workers of OpenMP and BLAS. */
    ARRAY_OF(struct thread) threads;
    request_array requests, messages;
    /* Why those lists can't be read, or NULL. */
    const char *requests_error, *messages_error;
    /* Why the arguments of its calls aren't followed, or NULL. */
    const char *arguments_error;
};

/* A job starts as {0}. */
struct job {
    /* In the order of reading, with those whose rank is unknown. */
    ARRAY_OF(struct rank *) processes;
    /* Set by job_arrange(). A rank that wasn't read is NULL. */
    struct rank **ranks;
    int size;
    /* All ranks were looked for, so one that wasn't found has ended. */
    bool is_whole;
    void *strings, *comms;
};

/* Returns the job's copy of the string, or NULL for NULL or "". */
const char *job_string(struct job *job, const char *string);
const char *job_format(struct job *job, const char *format, ...) PRINTF_LIKE(2, 3);
/* Takes over the sets of `comm`, and returns the job's one communicator that is like it. */
const struct comm *job_comm(struct job *job, struct comm comm);

/* Gives the processes their places in `ranks`. Returns why they aren't one job, or NULL. */
const char *job_arrange(struct job *job);
void job_free(struct job *job);

struct rank *rank_new(void);
struct comm_view *rank_add_view(struct rank *rank, struct comm_view view);
/* Gives back the room that its arrays have to spare, since a job may have many ranks. */
void rank_trim(struct rank *rank);
void rank_free(struct rank *rank);

/* The first thread that is in an MPI call or polls, or else the first of all, or else NULL. */
const struct thread *leading_thread(const struct rank *rank);

static inline bool is_in_mpi(const struct thread *thread)
{
    return thread->call.name || thread->polls_with;
}

static inline bool is_blocked(const struct call *call)
{
    return call->name && !call->is_poll;
}

static inline const struct comm *comm_of(const struct comm_view *view)
{
    return view ? view->comm : NULL;
}

/* Whether the ranks that take part are given by groups, and not by the call's communicator. */
static inline bool is_collective_over_groups(const struct call *call)
{
    return call->name && (strcmp(call->name, "MPI_Comm_create_group") == 0 ||
                          strcmp(call->name, "MPI_Intercomm_create") == 0);
}

/* Whether it is a send or a receive of the program's own, which has not completed. */
static inline bool is_pending(const struct request *request, enum mpid_request_kind kind)
{
    return request->kind == kind && request->peer != MPID_PROC_NULL &&
           !(request->flags & (MPID_REQUEST_INFO_COMPLETE | MPID_REQUEST_INFO_INTERNAL));
}

#endif
