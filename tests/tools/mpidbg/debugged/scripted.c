/*
 * Each rank makes the calls that a script gives it, which is how the tests make jobs hang.
 *
 * The arguments are steps of the form "RANK VERB NUMBER...", where a RANK of -1 is every rank. The
 * first number is a communicator: 0 is MPI_COMM_WORLD, and the others count up as they are made.
 * The other numbers are the peer, the tag and the bytes, unless said. Any source or tag is -1.
 */
#include <mpi.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_COMMS = 16, MAX_REQUESTS = 1024, BUFFER_SIZE = 64 << 20 };

struct step {
    char verb[32];
    MPI_Comm comm;
    int peer, tag, bytes;
};

static MPI_Comm comms[MAX_COMMS];
static MPI_Request requests[MAX_REQUESTS];
static int comm_count = 1, request_count, rank;
static char sent[BUFFER_SIZE], received[BUFFER_SIZE];

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): the script pairs the calls. */
#define IS(word) (strcmp(step->verb, word) == 0)

static bool exchange(const struct step *step)
{
    int source = step->peer < 0 ? MPI_ANY_SOURCE : step->peer, bytes = step->bytes;
    int tag = step->tag < 0 ? MPI_ANY_TAG : step->tag;
    MPI_Comm comm = step->comm;
    MPI_Message message;
    if (IS("Send"))
        MPI_Send(sent, bytes, MPI_BYTE, source, tag, comm);
    else if (IS("Ssend"))
        MPI_Ssend(sent, bytes, MPI_BYTE, source, tag, comm);
    else if (IS("Recv"))
        MPI_Recv(received, bytes, MPI_BYTE, source, tag, comm, MPI_STATUS_IGNORE);
    else if (IS("Probe"))
        MPI_Probe(source, tag, comm, MPI_STATUS_IGNORE);
    else if (IS("Mprobe"))
        MPI_Mprobe(source, tag, comm, &message, MPI_STATUS_IGNORE);
    else if (IS("Sendrecv"))
        MPI_Sendrecv(sent, 8, MPI_BYTE, source, tag + 1000, received, bytes, MPI_BYTE, source, tag,
                     comm, MPI_STATUS_IGNORE);
    else if (IS("Isend"))
        MPI_Isend(sent, bytes, MPI_BYTE, source, tag, comm, &requests[request_count++]);
    else if (IS("Irecv"))
        MPI_Irecv(received, bytes, MPI_BYTE, source, tag, comm, &requests[request_count++]);
    else
        return false;
    return true;
}

/* The peer is the microseconds to sleep between tests. */
static bool complete(const struct step *step)
{
    static int indices[MAX_REQUESTS];
    static MPI_Status statuses[MAX_REQUESTS];
    int index, is_done = !strstr(step->verb, "Test");
    if (IS("Wait"))
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    else if (IS("Waitall"))
        MPI_Waitall(request_count, requests, statuses);
    else if (IS("Waitany"))
        MPI_Waitany(request_count, requests, &index, MPI_STATUS_IGNORE);
    else if (IS("Waitsome"))
        MPI_Waitsome(request_count, requests, &index, indices, statuses);
    else if (is_done)
        return false;
    while (!is_done) {
        if (IS("Test"))
            MPI_Test(requests, &is_done, MPI_STATUS_IGNORE);
        else
            MPI_Testany(request_count, requests, &index, &is_done, MPI_STATUS_IGNORE);
        if (step->peer > 0)
            usleep((useconds_t)step->peer);
    }
    request_count = 0;
    return true;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature. */
static void add_slowly(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    (void)in, (void)in_out, (void)count, (void)type;
    for (;;)
        pause();
}

/* The peer is the root. */
static bool take_part(const struct step *step)
{
    MPI_Comm comm = step->comm;
    MPI_Group group;
    MPI_Op slow;
    if (IS("Barrier"))
        MPI_Barrier(comm);
    else if (IS("Allreduce"))
        MPI_Allreduce(sent, received, step->bytes, MPI_BYTE, MPI_BOR, comm);
    else if (IS("Allgather"))
        MPI_Allgather(sent, 4, MPI_BYTE, received, 4, MPI_BYTE, comm);
    else if (IS("Bcast"))
        MPI_Bcast(received, step->bytes, MPI_BYTE, step->peer, comm);
    else if (IS("Gather"))
        MPI_Gather(sent, 4, MPI_BYTE, received, 4, MPI_BYTE, step->peer, comm);
    else if (IS("Comm_create_group") && MPI_Comm_group(comm, &group) == MPI_SUCCESS)
        MPI_Comm_create_group(comm, group, step->tag, &comms[comm_count++]);
    else if (IS("Iallreduce"))
        MPI_Iallreduce(sent, received + 64, 8, MPI_BYTE, MPI_BOR, comm, &requests[request_count++]);
    else if (IS("Comm_idup"))
        MPI_Comm_idup(comm, &comms[comm_count++], &requests[request_count++]);
    else if (IS("slow_reduce") && MPI_Op_create(add_slowly, 1, &slow) == MPI_SUCCESS)
        MPI_Reduce(sent, received, 1, MPI_INT, slow, step->peer, comm);
    else if (IS("Finalize"))
        MPI_Finalize();
    else
        return false;
    return true;
}

/* In a split, the peer is the colour and the tag the key. A join's peer is the other leader. */
static void add_comm(const struct step *step)
{
    char name[16];
    if (IS("split"))
        MPI_Comm_split(step->comm, step->peer, step->tag, &comms[comm_count]);
    else
        MPI_Intercomm_create(step->comm, 0, MPI_COMM_WORLD, step->peer, step->tag,
                             &comms[comm_count]);
    snprintf(name, sizeof name, "c%d", comm_count);
    MPI_Comm_set_name(comms[comm_count++], name);
}

static void await_file(void)
{
    while (access("go", F_OK) != 0)
        usleep(20000);
}

static void *send_later(void *data)
{
    const struct step *step = data;
    await_file();
    MPI_Send(sent, 1, MPI_BYTE, step->peer, step->tag, step->comm);
    return NULL;
}

static void run(const struct step *step)
{
    static struct step later;
    pthread_t thread;
    if (exchange(step) || complete(step) || take_part(step))
        return;
    if (IS("split") || IS("join")) {
        add_comm(step);
    } else if (IS("thread")) {
        later = *step;
        pthread_create(&thread, NULL, send_later, &later);
    } else if (IS("leak")) {
        while (request_count < 1000)
            MPI_Irecv(received, 8, MPI_BYTE, step->peer, step->tag, step->comm,
                      &requests[request_count++]);
    } else if (IS("await")) {
        await_file();
    } else if (IS("pause")) {
        pause();
    } else if (IS("ready")) {
        printf("rank %d is process %d\n", rank, getpid());
        fflush(stdout);
    } else if (IS("exit")) {
        exit(step->peer);
    } else {
        abort();
    }
}

/* Returns whether the step is this rank's. */
static bool parse(char *text, struct step *step)
{
    int owner = (int)strtol(strsep(&text, " "), NULL, 10), numbers[4] = {0, 0, 0, 8};
    snprintf(step->verb, sizeof step->verb, "%s", strsep(&text, " "));
    for (int i = 0; i < 4 && text; i++)
        numbers[i] = (int)strtol(strsep(&text, " "), NULL, 10);
    step->comm = comms[numbers[0]];
    step->peer = numbers[1];
    step->tag = numbers[2];
    step->bytes = numbers[3];
    return owner < 0 || owner == rank;
}

/* After the step "repeat", the rest is done again and again, until the file "go" exists. */
int main(int argc, char **argv)
{
    int level, loop = 0, goes_on = 1;
    bool has_thread = false;
    for (int i = 1; i < argc; i++)
        has_thread |= strstr(argv[i], "thread") != NULL;
    MPI_Init_thread(NULL, NULL, has_thread ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    comms[0] = MPI_COMM_WORLD;
    for (int i = 1; i < argc; i++) {
        char text[128];
        struct step step;
        snprintf(text, sizeof text, "%s", argv[i]);
        if (strcmp(text, "repeat") == 0)
            loop = i;
        else if (parse(text, &step))
            run(&step);
        if (i == argc - 1 && loop > 0) {
            goes_on = access("go", F_OK) != 0;
            MPI_Bcast(&goes_on, 1, MPI_INT, 0, MPI_COMM_WORLD);
            i = goes_on ? loop : i;
        }
    }
    MPI_Finalized(&level);
    return level ? 0 : MPI_Finalize();
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
