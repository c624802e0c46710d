/*
 * A job that hangs. Each rank passes the edge of its field to the rank below it, but rank 1 uses
 * the wrong tag. docs/mpidbg.md finds that with `mpidbg why`.
 *
 * usage: mpiexec -n 4 solver [--fixed]
 */
#include <mpi.h>

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { EDGE = 5, EDGE_TAG = 7, BOUNDARY_TAG = 8 };

static void exchange(double edge[EDGE], double ghost[EDGE], MPI_Comm halo, bool is_fixed)
{
    int rank, size;
    MPI_Comm_rank(halo, &rank);
    MPI_Comm_size(halo, &size);
    int tag = rank == 1 && !is_fixed ? BOUNDARY_TAG : EDGE_TAG;
    if (rank > 0)
        MPI_Send(edge, EDGE, MPI_DOUBLE, rank - 1, tag, halo);
    if (rank < size - 1)
        MPI_Recv(ghost, EDGE, MPI_DOUBLE, rank + 1, EDGE_TAG, halo, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    double edge[EDGE] = {0}, ghost[EDGE];
    MPI_Comm halo;
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_dup(MPI_COMM_WORLD, &halo);
    MPI_Comm_set_name(halo, "halo");
    MPI_Comm_rank(halo, &rank);
    if (rank == 0) {
        puts("exchanging edges");
        fflush(stdout);
    }
    exchange(edge, ghost, halo, argc > 1 && strcmp(argv[1], "--fixed") == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        puts("done");
    MPI_Comm_free(&halo);
    MPI_Finalize();
    return 0;
}
