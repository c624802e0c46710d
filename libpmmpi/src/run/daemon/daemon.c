#include "daemon.h"

#include "connections.h"
#include "message.h"
#include "phases.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

/* By then the node's lowest rank has come, and a program that logs itself has often said so. */
#define SETTLE_NS NS_PER_SECOND
/* The ranks of a launch start within this time of each other, so a short command waits for it. */
#define START_SPREAD_NS (250 * NS_PER_MS)
/* How long rank 0's node waits for the others, so that its closing line covers them. */
#define CLOSING_WAIT_NS NS_PER_SECOND
#define LOOK_AROUND_NS (5 * NS_PER_MS)
/* The default interval, so that polling the ranks then needs no wake-up of its own. */
#define POLL_RANKS_NS (100 * NS_PER_MS)
/* A run that is longer than this when a program starts its own log is worth keeping. */
#define WORTH_KEEPING_NS (60 * NS_PER_SECOND)

enum { EVENTS_AT_ONCE = 64, MESSAGES_AT_ONCE = 1024 };

struct daemon {
    /* In an event's data, the addresses of these two stand for the listener and for any pidfd. */
    int listener;
    struct watched_ranks ranks;
    int epoll_fd;
    struct connection *connections;
    /* The socket of the last rank to end, which waits for the log, or -1. */
    int waiting_fd;
    struct marks steps;
    struct phases phases;
    /* The ranks that have started MPI here, and the size of their job. */
    struct rank_set mpi_ranks;
    long mpi_size;
    bool program_logs_itself;
    bool is_closing;
    uint64_t started_ns;
    uint64_t next_sample_ns;
    struct node_run run;
};

static uint64_t earlier(uint64_t first_ns, uint64_t second_ns)
{
    return first_ns < second_ns ? first_ns : second_ns;
}

static void apply_marks(struct daemon *daemon, uint64_t now_ns)
{
    const struct message *mark;
    if ((mark = marks_take(&daemon->steps, now_ns)))
        node_run_mark(&daemon->run, mark);
    if ((mark = marks_take(&daemon->phases.marks, now_ns)))
        node_run_mark(&daemon->run, mark);
    phases_take_queued(&daemon->phases, &daemon->run);
}

static void let_waiting_rank_go(struct daemon *daemon)
{
    if (daemon->waiting_fd >= 0)
        close(daemon->waiting_fd);
    daemon->waiting_fd = -1;
}

static void register_rank(struct daemon *daemon, const struct connection *from,
                          const struct message *message)
{
    const struct node_run *run = &daemon->run;
    /* The monitor sees the same accelerators as the rank that started it. */
    bool may_see_more = from->peer != run->plan->starter && run->stage != NOT_LOGGING;
    struct answer answer = {
        watched_ranks_add(&daemon->ranks, from->peer, message, daemon->epoll_fd, &daemon->ranks),
        may_see_more ? monitor_shared_table(&run->monitor) : -1};
    if (answer.verdict == RANK_IS_ACCEPTED)
        let_waiting_rank_go(daemon);
    send(from->fd, &answer, sizeof answer, MSG_NOSIGNAL);
}

/* While the monitor waits for other nodes, ranks may start. All else stays in its socket. */
static void register_waiting_ranks(void *context)
{
    struct daemon *daemon = context;
    struct message message;
    if (daemon->is_closing)
        return;
    connections_accept(&daemon->connections, daemon->listener, daemon->epoll_fd);
    for (const struct connection *each = daemon->connections; each; each = each->next)
        if (connection_receive(each, &message, MSG_PEEK) == RECEIVED &&
            message.kind == MESSAGE_REGISTER && connection_receive(each, &message, 0) == RECEIVED)
            register_rank(daemon, each, &message);
}

static bool offer_step(struct daemon *daemon, const struct message *message)
{
    uint64_t now_ns = monotonic_ns();
    bool counts = marks_offer(&daemon->steps, message, daemon->ranks.lowest, now_ns);
    apply_marks(daemon, now_ns);
    return counts;
}

enum sequel { KEEP_LISTENING, HANG_UP, HANG_UP_AT_THE_END };

static enum sequel obey(struct daemon *daemon, struct connection *from,
                        const struct message *message)
{
    switch (message->kind) {
    case MESSAGE_REGISTER:
        register_rank(daemon, from, message);
        return HANG_UP;
    case MESSAGE_EXIT:
    case MESSAGE_CANCEL:
        return watched_ranks_remove(&daemon->ranks, from->peer, message) && daemon->ranks.count == 0
                   ? HANG_UP_AT_THE_END
                   : HANG_UP;
    case MESSAGE_WITHDRAW:
        daemon->program_logs_itself = true;
        return KEEP_LISTENING;
    case MESSAGE_PROGRAM:
        rank_set_add(&daemon->mpi_ranks, message->rank);
        daemon->mpi_size = message->value > daemon->mpi_size ? message->value : daemon->mpi_size;
        if (message->rank <= daemon->ranks.lowest)
            node_run_name_program(&daemon->run, message->name);
        return HANG_UP;
    case MESSAGE_STEP:
        return offer_step(daemon, message) ? KEEP_LISTENING : HANG_UP;
    case MESSAGE_PHASE:
        return phases_take_message(&daemon->phases, &daemon->run, from, message) ? KEEP_LISTENING
                                                                                 : HANG_UP;
    case MESSAGE_WAKE:
        phases_wake(&daemon->phases, &daemon->run, from);
        return KEEP_LISTENING;
    case MESSAGE_PUBLISH:
        from->is_publisher = true;
        return KEEP_LISTENING;
    default:
        return HANG_UP;
    }
}

static void serve_connection(struct daemon *daemon, struct connection *connection)
{
    struct message message;
    enum sequel sequel = KEEP_LISTENING;
    for (int i = 0; i < MESSAGES_AT_ONCE && sequel == KEEP_LISTENING; i++) {
        enum receipt receipt = connection_receive(connection, &message, 0);
        if (receipt == NOTHING_YET)
            return;
        sequel = receipt == RECEIVED ? obey(daemon, connection, &message) : HANG_UP;
    }
    if (sequel == KEEP_LISTENING)
        return;
    phases_hang_up(&daemon->phases, &daemon->run, connection);
    int fd = connections_remove(&daemon->connections, connection, daemon->epoll_fd);
    if (sequel == HANG_UP)
        close(fd);
    else
        daemon->waiting_fd = fd;
}

/* False if nothing happened before `until_ns`. */
static bool serve(struct daemon *daemon, uint64_t until_ns)
{
    uint64_t now_ns = monotonic_ns(), wait_ns = until_ns > now_ns ? until_ns - now_ns : 0;
    struct timespec wait = {(time_t)(wait_ns / NS_PER_SECOND), (long)(wait_ns % NS_PER_SECOND)};
    /* epoll_wait counts only in milliseconds. */
    if (ppoll(&(struct pollfd){daemon->epoll_fd, POLLIN, 0}, 1, &wait, NULL) <= 0)
        return false;
    struct epoll_event events[EVENTS_AT_ONCE];
    int count = epoll_wait(daemon->epoll_fd, events, EVENTS_AT_ONCE, 0);
    bool rank_has_ended = false;
    for (int i = 0; i < count; i++) {
        void *subject = events[i].data.ptr;
        if (subject == &daemon->listener)
            connections_accept(&daemon->connections, daemon->listener, daemon->epoll_fd);
        else if (subject == &daemon->ranks)
            rank_has_ended = true;
        else
            serve_connection(daemon, subject);
    }
    if (rank_has_ended)
        watched_ranks_check(&daemon->ranks);
    node_run_update(&daemon->run);
    return true;
}

/* A process that outlives the ranks may never stop sending, so there is a limit. */
static void serve_what_has_come(struct daemon *daemon)
{
    for (int round = 0; round < EVENTS_AT_ONCE && serve(daemon, 0); round++)
        continue;
}

/* A run's end is noticed late by up to this wait, so it is a small part of a short run. */
static uint64_t next_poll_ns(const struct daemon *daemon, uint64_t now_ns)
{
    if (!daemon->ranks.need_polling)
        return UINT64_MAX;
    return now_ns + earlier(LOOK_AROUND_NS + (now_ns - daemon->started_ns) / 20, POLL_RANKS_NS);
}

static void sample_while_ranks_run(struct daemon *daemon)
{
    uint64_t interval_ns = daemon->run.monitor.node.sample_ns;
    uint64_t settle_ns = daemon->started_ns + SETTLE_NS;
    while (daemon->ranks.count > 0 && !daemon->program_logs_itself) {
        uint64_t now_ns = monotonic_ns(), until_ns = daemon->next_sample_ns;
        apply_marks(daemon, now_ns);
        if (now_ns >= settle_ns)
            node_run_settle(&daemon->run);
        else
            until_ns = earlier(until_ns, settle_ns);
        if (now_ns >= daemon->next_sample_ns) {
            node_run_sample(&daemon->run);
            daemon->next_sample_ns +=
                ((now_ns - daemon->next_sample_ns) / interval_ns + 1) * interval_ns;
            until_ns = daemon->next_sample_ns;
        }
        until_ns = earlier(
            until_ns, earlier(marks_due_ns(&daemon->steps), marks_due_ns(&daemon->phases.marks)));
        phases_set_due(&daemon->phases, &daemon->run);
        serve(daemon, earlier(until_ns, next_poll_ns(daemon, now_ns)));
        watched_ranks_poll(&daemon->ranks);
    }
}

static bool is_worth_waiting(struct daemon *daemon, uint64_t ended_ns)
{
    uint64_t now_ns = monotonic_ns();
    bool others_run, ranks_are_missing;
    bool prints_line = rank_set_has(&daemon->ranks.seen, 0) && !daemon->run.plan->options->is_quiet;
    if (daemon->run.plan->launch.size == 1 || rank_set_count(&daemon->ranks.seen) == 0)
        return false;
    node_run_look_around(&daemon->run, &others_run, &ranks_are_missing);
    return (ranks_are_missing && now_ns < daemon->started_ns + START_SPREAD_NS) ||
           (others_run && prints_line && now_ns < ended_ns + CLOSING_WAIT_NS);
}

/* After the last rank has ended. True if another one comes before the node closes. */
static bool another_rank_comes(struct daemon *daemon)
{
    uint64_t ended_ns = monotonic_ns();
    serve_what_has_come(daemon);
    apply_marks(daemon, UINT64_MAX);
    connections_refresh_publishers(daemon->connections);
    node_run_read_last(&daemon->run);
    while (daemon->ranks.count == 0 && !daemon->program_logs_itself &&
           is_worth_waiting(daemon, ended_ns))
        serve(daemon, monotonic_ns() + LOOK_AROUND_NS);
    return daemon->ranks.count > 0 && !daemon->program_logs_itself;
}

static void close_node(struct daemon *daemon)
{
    const struct watched_ranks *ranks = &daemon->ranks;
    bool is_withdrawn = daemon->program_logs_itself;
    bool is_short = monotonic_ns() - daemon->started_ns < WORTH_KEEPING_NS;
    long ranks_here = rank_set_count(&daemon->mpi_ranks);
    if (is_withdrawn && rank_set_has(&ranks->seen, 0))
        SAY("the program calls the library itself, so pmmpi-run %s.",
            is_short ? "takes no samples and names no log" : "ends its own run here");
    if (!is_withdrawn && daemon->run.plan->launch.size == 1 && ranks_here < daemon->mpi_size)
        SAY("only this node is logged, and it ran %ld of the job's %ld ranks. To log every node, "
            "put pmmpi-run after the launcher.",
            ranks_here, daemon->mpi_size);
    daemon->is_closing = true;
    node_run_close(&daemon->run, (is_withdrawn && is_short) || rank_set_count(&ranks->seen) == 0);
}

void run_monitor(int listener, void *plan)
{
    /* Too large for a stack that the user has limited. */
    static struct daemon daemon;
    daemon.listener = listener;
    daemon.waiting_fd = -1;
    daemon.phases.connections = &daemon.connections;
    daemon.epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event event = {EPOLLIN, {&daemon.listener}};
    if (epoll_ctl(daemon.epoll_fd, EPOLL_CTL_ADD, listener, &event) != 0)
        return;
    node_run_open(&daemon.run, plan, &daemon.ranks, register_waiting_ranks, &daemon);
    daemon.started_ns = monotonic_ns();
    daemon.next_sample_ns = daemon.started_ns + daemon.run.monitor.node.sample_ns;
    serve_what_has_come(&daemon);
    do
        sample_while_ranks_run(&daemon);
    while (another_rank_comes(&daemon));
    close_node(&daemon);
}
