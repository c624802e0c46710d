/*
 * Leaves requests and unexpected messages of every kind with the subject of steps.h, which then
 * waits for them all. test_queues.py has the truth. The argument is how often to post one receive.
 */
#include "steps.h"

#include <stdlib.h>

enum { MEDIUM = 4096, MAX_REQUESTS = 8192, ROOM = 16 };

static double out[LARGE], in[MAX_REQUESTS][ROOM], large_in[LARGE];
static MPI_Request requests[MAX_REQUESTS];
static MPI_Status statuses[MAX_REQUESTS];
static int count;
static MPI_Comm other, bridge;

static void receive(int doubles, int source, int tag, MPI_Comm comm)
{
    MPI_Irecv(doubles > ROOM ? large_in : in[count], doubles, MPI_DOUBLE, source, tag, comm,
              &requests[count]);
    count++;
}

static void send(int doubles, int dest, int tag, MPI_Comm comm)
{
    MPI_Isend(out, doubles, MPI_DOUBLE, dest, tag, comm, &requests[count++]);
}

static void send_synchronously(int doubles, int dest, int tag, MPI_Comm comm)
{
    MPI_Issend(out, doubles, MPI_DOUBLE, dest, tag, comm, &requests[count++]);
}

static void post_as_subject(int repeats)
{
    receive(5, PEER, 11, halo);
    receive(6, MPI_ANY_SOURCE, 12, halo);
    receive(7, PEER, MPI_ANY_TAG, other);
    receive(8, 0, 13, MPI_COMM_WORLD);
    receive(9, 0, 14, bridge);
    MPI_Recv_init(in[count], 10, MPI_DOUBLE, PEER, 15, halo, &requests[count]);
    MPI_Start(&requests[count++]);
    send_synchronously(3, PEER, 21, halo);
    send(LARGE, PEER, 22, halo);
    send_synchronously(4, 0, 23, bridge);
    MPI_Ssend_init(out, 2, MPI_DOUBLE, 0, 24, MPI_COMM_WORLD, &requests[count]);
    MPI_Start(&requests[count++]);
    MPI_Ibarrier(other, &requests[count++]);
    for (int i = 0; i < repeats; i++)
        receive(1, PEER, 99, halo);
    /* These are complete from the start. */
    MPI_Recv_init(in[count], 1, MPI_DOUBLE, PEER, 16, halo, &requests[count]);
    count++;
    receive(1, MPI_PROC_NULL, 17, halo);
}

static void write_fortran_handle(MPI_Request request)
{
    FILE *file = fopen("fortran_handle", "w");
#ifdef MPI_ABI_VERSION
    fprintf(file, "%d", MPI_Request_toint(request));
#else
    fprintf(file, "%d", MPI_Request_c2f(request));
#endif
    fclose(file);
}

static void answer_as_peer(int repeats)
{
    send(5, SUBJECT, 11, halo);
    send(6, SUBJECT, 12, halo);
    send(7, SUBJECT, 0, other);
    send(8, 1, 13, MPI_COMM_WORLD);
    send(9, 0, 14, bridge);
    send(10, SUBJECT, 15, halo);
    receive(3, SUBJECT, 21, halo);
    receive(LARGE, SUBJECT, 22, halo);
    receive(4, 0, 23, bridge);
    receive(2, 1, 24, MPI_COMM_WORLD);
    MPI_Ibarrier(other, &requests[count++]);
    for (int i = 0; i < repeats; i++)
        MPI_Send(out, 1, MPI_DOUBLE, SUBJECT, 99, halo);
    MPI_Waitall(count, requests, statuses);
}

static const struct {
    int doubles, tag;
} unexpected[] = {{5, 31}, {0, 32}, {MEDIUM, 33}, {LARGE, 34}};

static void send_unexpected(void)
{
    for (size_t i = 0; i < sizeof unexpected / sizeof *unexpected; i++)
        MPI_Isend(out, unexpected[i].doubles, MPI_DOUBLE, SUBJECT, unexpected[i].tag, halo,
                  &requests[MAX_REQUESTS - 1 - i]);
    MPI_Issend(out, 3, MPI_DOUBLE, 0, 35, bridge, &requests[MAX_REQUESTS - 5]);
    MPI_Bcast(out, 2, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}

static void receive_unexpected(void)
{
    for (size_t i = 0; i < sizeof unexpected / sizeof *unexpected; i++)
        MPI_Recv(large_in, LARGE, MPI_DOUBLE, PEER, unexpected[i].tag, halo, statuses);
    MPI_Recv(large_in, 3, MPI_DOUBLE, 0, 35, bridge, statuses);
    MPI_Bcast(large_in, 2, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int repeats = (int)strtol(argv[1], NULL, 10);
    start_steps();
    MPI_Comm_dup(halo, &other);
    MPI_Comm_set_name(other, "other");
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, !is_subject, 0, &bridge);
    MPI_Comm_set_name(bridge, "bridge");
    /* Messages arrive in order, so the others are there once this one is. */
    if (is_subject) {
        MPI_Recv(in, 0, MPI_DOUBLE, PEER, 30, halo, statuses);
        post_as_subject(repeats);
        write_fortran_handle(requests[0]);
    } else {
        send_unexpected();
        MPI_Ssend(out, 0, MPI_DOUBLE, SUBJECT, 30, halo);
    }
    /* clang-format off */
    STEP(MPI_Waitall(count, requests, statuses), answer_as_peer(repeats), "name": "MPI_Waitall", "last": true);
    /* clang-format on */
    if (is_subject)
        receive_unexpected();
    else
        MPI_Waitall(5, &requests[MAX_REQUESTS - 5], statuses);
    MPI_Finalize();
    return 0;
}
