/*
 * One process that never waits long, so that a look finds it at any instruction of a call. A call's
 * arguments all follow from its count n: the communicator is "c" and n % 3, and the tag is 100 + n.
 */
#include <mpi.h>

#include <stdio.h>

enum { COMMS = 3, MOST = 50 };

int main(int argc, char **argv)
{
    static int out[MOST], in[MOST];
    MPI_Comm comms[COMMS];
    MPI_Request request, unrelated;
    MPI_Init(&argc, &argv);
    for (int i = 0; i < COMMS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        MPI_Comm_set_name(comms[i], (char[]){'c', (char)('0' + i), '\0'});
    }
    MPI_Irecv(in, 1, MPI_INT, 0, 7, comms[0], &unrelated);
    puts("ready");
    fflush(stdout);
    for (int n = 1;; n = n % (MOST - 1) + 1) {
        MPI_Comm comm = comms[n % COMMS];
        MPI_Isend(out, n, MPI_INT, 0, 100 + n, comm, &request);
        MPI_Probe(0, 100 + n, comm, MPI_STATUS_IGNORE);
        MPI_Recv(in, n, MPI_INT, 0, 100 + n, comm, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Irecv(in, n, MPI_INT, 0, 100 + n, comm, &request);
        MPI_Send(out, n, MPI_INT, 0, 100 + n, comm);
        MPI_Waitall(1, &request, (MPI_Status[1]){0});
        MPI_Sendrecv(out, n, MPI_INT, 0, 100 + n, in, n, MPI_INT, 0, 100 + n, comm,
                     MPI_STATUS_IGNORE);
        MPI_Reduce(out, in, n, MPI_INT, MPI_SUM, 0, comm);
    }
}
