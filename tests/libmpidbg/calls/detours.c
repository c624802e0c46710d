/* Reaches MPI, or stays out of it, in ways that could mislead. It works as steps.h describes. */
#include "steps.h"

#include <pthread.h>
#include <signal.h>

#define OPAQUE __attribute__((noinline))

static int value;

/* A profiling wrapper, with a frame of its own. */
OPAQUE int MPI_Ssend(const void *buffer, int count, MPI_Datatype type, int dest, int tag,
                     MPI_Comm comm)
{
    int error = PMPI_Ssend(buffer, count, type, dest, tag, comm);
    value++;
    return error;
}

static OPAQUE int tail_call(void)
{
    return MPI_Barrier(halo);
}

static int (*volatile barrier)(MPI_Comm) = MPI_Barrier;

/* Programs do name their own functions so. It sleeps until its peer is led on. */
static OPAQUE void mpi_exchange(void)
{
    int has_arrived = 0;
    while (!has_arrived) {
        usleep(20000);
        MPI_Iprobe(PEER, 5, halo, &has_arrived, MPI_STATUS_IGNORE);
    }
    MPI_Recv(&value, 1, MPI_INT, PEER, 5, halo, MPI_STATUS_IGNORE);
}

static OPAQUE int recurse(int depth)
{
    static volatile int sum;
    sum += depth > 0 ? recurse(depth - 1) : MPI_Barrier(halo);
    return sum;
}

/* clang-format off */
static inline __attribute__((always_inline)) void inlined(void)
{
    COLLECTIVE(MPI_Barrier(halo), "name": "MPI_Barrier", "comm": "halo", "function": "inlined", "callers": ["main"]);
}

static int delete_attribute(MPI_Comm comm, int key, void *attribute, void *state)
{
    (void)comm, (void)key, (void)attribute, (void)state;
    COLLECTIVE(MPI_Barrier(halo), "name": "MPI_Barrier", "comm": "halo", "function": "delete_attribute");
    return MPI_SUCCESS;
}

static void on_signal(int number)
{
    COLLECTIVE(MPI_Barrier(halo), "name": "MPI_Barrier", "comm": "halo", "function": "on_signal", "callers": ["main"]);
    value += number;
}

static void *in_thread(void *result)
{
    COLLECTIVE(MPI_Barrier(halo), "name": "MPI_Barrier", "comm": "halo", "function": "in_thread", "program_threads": 2);
    return result;
}

int main(int argc, char **argv)
{
    int level, key;
    pthread_t thread;
    MPI_Request request;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    start_steps();
    /* MPICH has no block of requests yet. */
    if (is_subject)
        MPI_Irecv(&value, 1, MPI_INT, PEER, 3, halo, &request);
    STEP(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_Send(&value, 1, MPI_INT, SUBJECT, 3, halo), "name": "MPI_Wait", "tags": [3]);
    inlined();
    COLLECTIVE(tail_call(), "name": "MPI_Barrier", "comm": "halo", "function": "main");
    COLLECTIVE(barrier(halo), "name": "MPI_Barrier", "comm": "halo", "function": "main");
    STEP(MPI_Ssend(&value, 1, MPI_INT, PEER, 4, halo), MPI_Recv(&value, 1, MPI_INT, SUBJECT, 4, halo, MPI_STATUS_IGNORE), "name": "MPI_Ssend", "comm": "halo", "dest": 1, "send_tag": 4, "function": "main");
    STEP(MPI_Recv(&value, 1, MPI_INT, PEER, 6, halo, MPI_STATUS_IGNORE), MPI_Send(&value, 1, MPI_INT, SUBJECT, 6, halo), "name": "MPI_Recv", "comm": "halo", "source": 1, "receive_tag": 6);
    STEP(mpi_exchange(), MPI_Send(&value, 1, MPI_INT, SUBJECT, 5, halo), "outside": "mpi_exchange");
    COLLECTIVE(recurse(2000), "name": "MPI_Barrier", "comm": "halo", "function": "recurse", "line": null, "is_truncated": true);
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_attribute, &key, NULL);
    MPI_Comm_set_attr(halo, key, NULL);
    MPI_Comm_delete_attr(halo, key);
    COLLECTIVE(MPI_Barrier(MPI_COMM_WORLD), "name": "MPI_Barrier", "comm": "MPI_COMM_WORLD", "last": true);
    MPI_Finalize();
    return 0;
}
/* clang-format on */
