/* Goes through two phases. With a second rank, each then waits for the other. */
#include <pmmpi/pm_mpi_lib.h>

#include <stdio.h>
#include <unistd.h>

int main(void)
{
    int rank, size, value;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    pm_mpi_phase("assemble");
    usleep(200000);
    pm_mpi_phase("solve \xc3\xa9");
    usleep(200000);
    pm_mpi_phase(NULL);
    fputs("done\n", stdout);
    fflush(stdout);
    if (size > 1)
        MPI_Recv(&value, 1, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
