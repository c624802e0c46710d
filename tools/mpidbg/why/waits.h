/* Builds a job's wait-for graph. An edge is left out, or has a doubt, unless it is certain. */
#ifndef MPIDBG_TOOL_WAITS_H
#define MPIDBG_TOOL_WAITS_H

#include "matching.h"
#include "wait_graph.h"

/* A message of up to this many bytes can't be in flight for as long as a job is watched. */
enum { MAX_QUICK_BYTES = 1 << 20 };

enum rank_state {
    RANK_NOT_READ,
    RANK_GONE,
    /* By a signal, while other ranks run. */
    RANK_STOPPED,
    /* Its call has failed, or is MPI_Abort. */
    RANK_ABORTING,
    RANK_OUTSIDE,
    RANK_PROGRESSING,
    RANK_IN_MPI
};

/* A thread's part in a collective. */
struct arrival {
    int rank;
    const struct thread *thread;
    /* The node that waits for the collective. */
    int node;
    /* NULL if it is unknown, or doesn't say which ranks take part. */
    const struct comm *comm;
    /* NULL for a nonblocking collective. */
    const char *name;
    int root;
};

struct waits {
    const struct job *job;
    struct matching matching;
    struct wait_graph graph;
    enum rank_state *states;
    /* Some collective that all members have entered, or some matched message, may be under way. */
    bool may_be_busy;

    /* These serve while the graph is built. */
    struct comm world;
    ARRAY_OF(struct arrival) arrivals;
    void *any_member_nodes;
    bool *may_be_receiving, any_may_be_receiving;
};

/* The job must be arranged. */
void waits_build(struct waits *waits, const struct job *job);
void waits_free(struct waits *waits);

static inline int thread_node(const struct waits *waits, int rank, const struct thread *thread)
{
    return waits->graph.nodes.items[rank]
        .edges.items[thread - waits->job->ranks[rank]->threads.items];
}

/* Whether a thread is at work in the program's own code, outside MPI. */
bool is_computing(const struct thread *thread);

/* By a signal. */
bool is_stopped(const struct rank *rank);

/* The node that goes on when any rank of the set does. */
int any_member_node(struct waits *waits, const struct rank_set *members);
/* Links each arrival to the members that haven't entered its collective. */
void link_collectives(struct waits *waits);

#endif
