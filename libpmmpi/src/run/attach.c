#include "attach.h"

#include "detach.h"
#include "file_io.h"
#include "hash.h"
#include "log/log_files.h"
#include "message.h"
#include "node/cpu_time.h"
#include "node/node_key.h"
#include "run/daemon/daemon.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    /* Launches that can't be told apart by name take one socket each. */
    SOCKETS = 16,
    /* After this the command starts, and the monitor catches up. */
    ANSWER_PATIENCE_MS = 10000,
    RETRY_US = 1000,
};
/* For the monitor of a rank's last command to end. */
#define ENDING_PATIENCE_NS (3 * NS_PER_SECOND)
/* A socket that is bound but doesn't listen by then is no monitor's. */
#define LISTEN_PATIENCE_NS NS_PER_SECOND

enum outcome { ATTACHED, NOBODY_THERE, NOT_OURS, TRY_AGAIN, FAILED };

struct search {
    struct monitor_plan plan;
    uint64_t name_hash;
    uint64_t started_ns;
    char *name;
    int table_id;
};

static const char *name_socket(struct search *search, int number)
{
    snprintf(search->name, SOCKET_NAME_SIZE, "pmmpi-%d-%lu-%016" PRIx64 "-%d", PROTOCOL_VERSION,
             (unsigned long)geteuid(), search->name_hash, number);
    return search->name;
}

static bool has_waited(const struct search *search, uint64_t patience_ns)
{
    return monotonic_ns() - search->started_ns > patience_ns;
}

static bool send_registration(const struct search *search, int fd)
{
    struct message message = {
        .kind = MESSAGE_REGISTER, .rank = search->plan.launch.rank, .value = own_cpu_us()};
    return protocol_send(fd, &message, 0);
}

static enum outcome await_answer(struct search *search, int fd)
{
    struct answer answer;
    ssize_t size = TEMP_FAILURE_RETRY(recv(fd, &answer, sizeof answer, 0));
    if (size < 0 && errno == EAGAIN)
        return ATTACHED;
    /* The monitor was closing. */
    if (size != sizeof answer)
        return TRY_AGAIN;
    if (answer.verdict == RANK_HAS_ENDED && !has_waited(search, ENDING_PATIENCE_NS))
        return TRY_AGAIN;
    search->table_id = answer.table_id;
    return answer.verdict == RANK_IS_ACCEPTED ? ATTACHED : NOT_OURS;
}

static enum outcome join_monitor(struct search *search, int number)
{
    int fd = protocol_connect(name_socket(search, number), ANSWER_PATIENCE_MS);
    if (fd < 0)
        return errno == ECONNREFUSED ? NOBODY_THERE : errno == EACCES ? NOT_OURS : FAILED;
    enum outcome outcome = send_registration(search, fd) ? await_answer(search, fd) : TRY_AGAIN;
    close(fd);
    return outcome;
}

/* This rank registers before the monitor runs, so that the monitor never starts with no rank. */
static enum outcome start_monitor(struct search *search, int number)
{
    int listener = protocol_listen(name_socket(search, number));
    if (listener < 0 && errno == EADDRINUSE)
        return has_waited(search, LISTEN_PATIENCE_NS) ? NOT_OURS : TRY_AGAIN;
    if (listener < 0)
        return FAILED;
    int fd = protocol_connect(search->name, ANSWER_PATIENCE_MS);
    bool is_started = fd >= 0 && send_registration(search, fd) &&
                      detach("pmmpi-monitor", listener, run_monitor, &search->plan);
    close_keeping_errno(listener);
    enum outcome outcome = is_started ? await_answer(search, fd) : FAILED;
    if (fd >= 0)
        close_keeping_errno(fd);
    return outcome;
}

/* Any monitor is tried before one is started, since the lower sockets may have fallen free. */
static enum outcome attach_once(struct search *search)
{
    bool is_free[SOCKETS];
    for (int number = 0; number < SOCKETS; number++) {
        enum outcome outcome = join_monitor(search, number);
        is_free[number] = outcome == NOBODY_THERE;
        if (outcome != NOBODY_THERE && outcome != NOT_OURS)
            return outcome;
    }
    for (int number = 0; number < SOCKETS; number++) {
        enum outcome outcome = is_free[number] ? start_monitor(search, number) : NOT_OURS;
        if (outcome != NOT_OURS)
            return outcome;
    }
    errno = EADDRINUSE;
    return FAILED;
}

/* Runs in a process of its own, which may open the same devices as its rank. */
static void publish_accelerators(int ready, void *context)
{
    const struct search *search = context;
    struct accelerator_publisher publisher;
    if (!accelerator_publisher_open(&publisher, search->table_id, &search->plan.settings))
        return;
    int fd = protocol_connect(search->name, ANSWER_PATIENCE_MS);
    const struct message published = {.kind = MESSAGE_PUBLISH};
    bool is_wanted = fd >= 0 && protocol_send(fd, &published, 0);
    close(ready);
    while (is_wanted) {
        char request;
        bool is_asked =
            poll(&(struct pollfd){fd, POLLIN, 0}, 1, ACCELERATOR_PUBLISH_NS / NS_PER_MS) > 0;
        accelerator_publisher_update(&publisher);
        is_wanted = !is_asked || (recv(fd, &request, 1, 0) > 0 && protocol_send(fd, &published, 0));
    }
}

static void start_publisher(struct search *search)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    if (!detach("pmmpi-gpus", ends[1], publish_accelerators, search))
        SAY("accelerators that only rank %d sees are left out: can't start a process: %s.",
            search->plan.launch.rank, strerror(errno));
    close(ends[1]);
    poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, ANSWER_PATIENCE_MS);
    close(ends[0]);
}

static void make_plan(struct monitor_plan *plan, const struct run_options *options)
{
    struct reason complaint;
    *plan = (struct monitor_plan){
        .options = options, .launch = launch_of_this_process(), .starter = getpid()};
    if (!settings_read(&plan->settings, &complaint) && plan->launch.rank == 0)
        SAY("%s.", complaint.text);
    plan->node_key =
        node_is_named() ? node_key_of_name(&plan->settings) : node_key_of_tree(&plan->settings);
}

/* Ranks that work in different folders may spell one log in different ways. */
static uint64_t hash_log(uint64_t hash, const char *name)
{
    char log[LOG_PATH_SIZE];
    struct reason unused;
    return hash_text(hash, log_resolve(name, log, &unused) ? log : name);
}

void attach_to_monitor(const struct run_options *options, char socket_name[SOCKET_NAME_SIZE])
{
    struct search search = {.started_ns = monotonic_ns(), .table_id = -1};
    search.name = socket_name;
    make_plan(&search.plan, options);
    search.name_hash =
        hash_log(hash_number(search.plan.node_key, search.plan.launch.id), options->log);

    enum outcome outcome;
    while ((outcome = attach_once(&search)) == TRY_AGAIN &&
           !has_waited(&search, ANSWER_PATIENCE_MS * NS_PER_MS))
        usleep(RETRY_US);
    if (outcome != ATTACHED) {
        SAY("rank %d runs unlogged, since it can't reach or start its node's monitor: %s.",
            search.plan.launch.rank, outcome == FAILED ? strerror(errno) : "it keeps hanging up");
        snprintf(socket_name, SOCKET_NAME_SIZE, "pmmpi-none");
    } else if (search.table_id >= 0) {
        start_publisher(&search);
    }
}
