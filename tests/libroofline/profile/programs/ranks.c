/* Rank 1 waits in MPI while rank 0 computes. With an argument, rank 0 then aborts the job. */
#include "work.h"

#include <mpi.h>

DEFINE_WORK(every_rank)
DEFINE_WORK(first_rank)

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel num_threads(2)
    every_rank(1000);
    if (rank == 0)
        work_for(first_rank, 300);
    if (rank == 0 && argc > 1)
        MPI_Abort(MPI_COMM_WORLD, 3);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
