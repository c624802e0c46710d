#include "slurm.h"

#include "clock.h"
#include "spawn_command.h"
#include "terminal.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A line is "mpidbg TASK/TASKS", a space, one of these, and for data its bytes. */
enum { READY = 'r', DATA = 'd', DATA_TO_LINE_END = 'l', DONE = 'e', GAVE_UP = 'q' };

enum {
    BYTES_PER_LINE = 768,
    MAX_NODES = 1 << 20,
    POLL_MS = 100,
    /* How long a node may be silent, beyond the interval, before the others go on without it. */
    PATIENCE_MS = 60000
};

/* The collector's side */

static void send_line(int kind, const char *data, size_t size)
{
    const char *task = getenv("SLURM_PROCID"), *tasks = getenv("SLURM_STEP_NUM_TASKS");
    printf("mpidbg %s/%s %c%.*s\n", task ? task : "0", tasks ? tasks : "1", kind, (int)size, data);
}

enum cue collector_cue(void *has_started)
{
    static bool has_said_ready;
    bool *is_started = has_started;
    if (!has_said_ready) {
        send_line(READY, "", 0);
        fflush(stdout);
        has_said_ready = true;
    }
    char line[16];
    if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 1) {
        if (read(STDIN_FILENO, line, sizeof line) <= 0)
            return CUE_STOP;
        *is_started = true;
    }
    return *is_started ? CUE_GO_ON : CUE_HOLD;
}

void collector_send(const char *output, size_t size)
{
    for (const char *end = output + size; output < end;) {
        size_t length = end - output < BYTES_PER_LINE ? (size_t)(end - output) : BYTES_PER_LINE;
        const char *newline = memchr(output, '\n', length);
        length = newline ? (size_t)(newline - output) : length;
        send_line(newline ? DATA_TO_LINE_END : DATA, output, length);
        fflush(stdout);
        output += length + (newline != NULL);
    }
    send_line(DONE, "", 0);
}

void collector_give_up(void)
{
    send_line(GAVE_UP, "", 0);
}

/* The side that gathers */

struct gatherer {
    struct gathering gathering;
    /* To srun's standard input, and from its output. */
    int socket;
    size_t ready, done;
    bool has_started;
};

/* Inside a job, srun would take the number of tasks and much else from these variables. */
static bool is_passed_on(const char *variable)
{
    return strncmp(variable, "SLURM_CONF", strlen("SLURM_CONF")) == 0 ||
           strncmp(variable, "SLURM_JWT", strlen("SLURM_JWT")) == 0 ||
           (strncmp(variable, "SLURM_", strlen("SLURM_")) != 0 &&
            strncmp(variable, "SRUN_", strlen("SRUN_")) != 0);
}

/* Returns a socket to the command's standard input and output, or -1 after saying why not. */
static int start_command(const char *const words[], pid_t *child)
{
    ARRAY_OF(const char *) variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (is_passed_on(*variable))
            APPEND(&variables, *variable);
    APPEND(&variables, NULL);
    int sockets[2] = {-1, -1};
    int error = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0
                    ? errno
                    : spawn_command(child, words, variables.items, sockets[1]);
    free(variables.items);
    close(sockets[1]);
    if (!error)
        return sockets[0];
    complain("can't run %s: %s", words[0], strerror(error));
    close(sockets[0]);
    return -1;
}

/* Outside its job, srun takes one node unless it is told their number. Returns 0 on failure. */
static long count_nodes(const char *job)
{
    char text[32] = "";
    pid_t squeue = 0;
    int socket = start_command((const char *[]){"squeue", "--noheader", "--states=running",
                                                "--format=%D", "--jobs", job, NULL},
                               &squeue);
    if (socket < 0)
        return 0;
    ssize_t size = recv(socket, text, sizeof text - 1, MSG_WAITALL);
    close(socket);
    waitpid(squeue, NULL, 0);
    return size > 0 ? strtol(text, NULL, 10) : 0;
}

static int start_srun(const char *job_id, const char *const arguments[], pid_t *srun)
{
    char self[PATH_MAX] = "", job[32], nodes[32];
    snprintf(job, sizeof job, "%.*s", (int)strcspn(job_id, "."), job_id);
    long node_count = count_nodes(job);
    if (node_count <= 0 || readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return -1;
    snprintf(nodes, sizeof nodes, "--nodes=%ld", node_count);
    const char *const start[] = {"srun",
                                 "--jobid",
                                 job,
                                 nodes,
                                 "--overlap",
                                 "--ntasks-per-node=1",
                                 "--mpi=none",
                                 "--chdir=/",
                                 "--quiet",
                                 "--job-name=mpidbg",
                                 "--kill-on-bad-exit=0",
                                 "--wait=0",
                                 self,
                                 COLLECTOR_OPTION,
                                 job_id};
    ARRAY_OF(const char *) words = {0};
    for (size_t i = 0; i < sizeof start / sizeof *start; i++)
        APPEND(&words, start[i]);
    do
        APPEND(&words, *arguments);
    while (*arguments++);
    int socket = start_command(words.items, srun);
    free(words.items);
    return socket;
}

static void start_interval(struct gatherer *gatherer)
{
    if (!gatherer->has_started)
        send(gatherer->socket, "\n", 1, MSG_NOSIGNAL);
    gatherer->has_started = true;
}

/* The line ends with a NUL. One that isn't a collector's, as from a prolog, is passed over. */
static void take_line(struct gatherer *gatherer, const char *line)
{
    struct gathering *gathering = &gatherer->gathering;
    char *rest;
    if (strncmp(line, "mpidbg ", strlen("mpidbg ")) != 0)
        return;
    size_t task = strtoul(line + strlen("mpidbg "), &rest, 10);
    size_t tasks = *rest == '/' ? strtoul(rest + 1, &rest, 10) : 0;
    if (task >= tasks || tasks > MAX_NODES || rest[0] != ' ' || !rest[1])
        return;
    while (gathering->outputs.count < tasks)
        APPEND(&gathering->outputs, (struct text){0});
    if (rest[2])
        text_add(&gathering->outputs.items[task], rest + 2, strlen(rest + 2));
    if (rest[1] == DATA_TO_LINE_END)
        text_add(&gathering->outputs.items[task], "\n", 1);
    if (gathering->outputs.items[task].out_of_memory)
        checked(NULL);
    gathering->has_given_up |= rest[1] == GAVE_UP;
    gatherer->done += rest[1] == DONE;
    gatherer->ready += rest[1] == READY;
    if (gatherer->ready == tasks)
        start_interval(gatherer);
}

/* Returns false at the end of srun's output. `pending` keeps a line that is incomplete. */
static bool read_lines(struct gatherer *gatherer, struct text *pending)
{
    ssize_t size = read(gatherer->socket, checked(text_reserve(pending, BUFSIZ)), BUFSIZ);
    if (size <= 0)
        return false;
    char *line = pending->data, *end = line + pending->length + size;
    for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1) {
        *newline = '\0';
        take_line(gatherer, line);
    }
    pending->length = (size_t)(end - line);
    memmove(pending->data, line, pending->length);
    return true;
}

/* Returns false if srun has fallen silent without ending. */
static bool listen_to_srun(struct gatherer *gatherer, const struct observation *observation)
{
    struct text pending = {0};
    uint64_t heard_ns = monotonic_ns();
    bool is_open = true, is_in_time = true;
    while (is_open && is_in_time) {
        progress_step("waiting for nodes", gatherer->done, gatherer->gathering.outputs.count);
        if (poll(&(struct pollfd){gatherer->socket, POLLIN, 0}, 1, POLL_MS) == 1) {
            is_open = read_lines(gatherer, &pending);
            heard_ns = monotonic_ns();
        }
        if (observation->next_cue && observation->next_cue(observation->data) == CUE_STOP)
            gatherer->gathering.has_given_up = true;
        if (gatherer->gathering.has_given_up)
            shutdown(gatherer->socket, SHUT_WR);
        int64_t silent_ms = (int64_t)((monotonic_ns() - heard_ns) / NS_PER_MS);
        if (silent_ms > PATIENCE_MS && !gatherer->has_started && gatherer->ready > 0) {
            start_interval(gatherer);
            heard_ns = monotonic_ns();
        } else {
            is_in_time =
                silent_ms <= PATIENCE_MS + (gatherer->has_started ? observation->interval_ms : 0);
        }
    }
    text_free(&pending);
    return is_in_time;
}

struct gathering slurm_gather(const char *job_id, const char *const arguments[],
                              const struct observation *observation)
{
    int status = -1;
    pid_t srun = 0;
    progress_step("asking Slurm", 0, 0);
    struct gatherer gatherer = {.socket = start_srun(job_id, arguments, &srun)};
    if (gatherer.socket < 0)
        return (struct gathering){.has_failed = true};
    if (!listen_to_srun(&gatherer, observation)) {
        complain("not all nodes of job %s answered within %d s", job_id, PATIENCE_MS / 1000);
        kill(srun, SIGTERM);
    }
    close(gatherer.socket);
    waitpid(srun, &status, 0);
    gatherer.gathering.is_complete =
        gatherer.done > 0 && gatherer.done == gatherer.gathering.outputs.count;
    gatherer.gathering.has_failed = status != 0;
    return gatherer.gathering;
}

void gathering_free(struct gathering *gathering)
{
    for (size_t i = 0; i < gathering->outputs.count; i++)
        text_free(&gathering->outputs.items[i]);
    free(gathering->outputs.items);
}
