/*
 * For a job of two ranks that a test leads from step to step. World rank 1, the subject, writes
 * what is true of each step to the FIFO `said`, as a line of JSON, and then blocks. Its peer makes
 * the call that frees it only after a byte has come through the FIFO `go`.
 */
#ifndef TESTS_STEPS_H
#define TESTS_STEPS_H

#include <mpi.h>

#include <stdio.h>
#include <unistd.h>

/* In `halo` the ranks are reversed, so there the subject is 0 and its peer 1. */
enum { SUBJECT = 0, PEER = 1 };

/* In doubles: a message that no MPI sends before its receive is posted. */
enum { LARGE = 1 << 19 };

static int is_subject;
static FILE *fifo;
static MPI_Comm halo;

static inline void start_steps(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    is_subject = rank == 1;
    fifo = is_subject ? fopen("said", "w") : fopen("go", "r");
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &halo);
    MPI_Comm_set_name(halo, "halo");
}

static inline void announce(int line, const char *truth)
{
    fprintf(fifo, "{\"pid\": %d, \"line\": %d, %s}\n", getpid(), line, truth);
    fflush(fifo);
}

static inline void await_go(void)
{
    if (fgetc(fifo) == EOF)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

/* The subject makes the first call, and its peer later the second. The rest is the truth. */
#define STEP(call, answer, ...)                                                                    \
    (is_subject ? (announce(__LINE__, #__VA_ARGS__), (void)(call)) : (await_go(), (void)(answer)))

#define COLLECTIVE(call, ...) STEP(call, call, __VA_ARGS__)

#endif
