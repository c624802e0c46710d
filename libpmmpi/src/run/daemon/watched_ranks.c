#include "watched_ranks.h"

#include "array.h"

#include <sys/epoll.h>
#include <sys/wait.h>

static void note_status(struct watched_ranks *ranks, int status)
{
    if (status == UNKNOWN_STATUS)
        ranks->has_unknown_ending = true;
    else if (WIFSIGNALED(status) && !ranks->signal)
        ranks->signal = WTERMSIG(status);
    else if (WIFEXITED(status) && !ranks->exit_status)
        ranks->exit_status = WEXITSTATUS(status);
}

static void remove_at(struct watched_ranks *ranks, size_t index, struct ending ending)
{
    struct watched_rank *rank = &ranks->items[index];
    note_status(ranks, ending.status);
    /* The children of a killed process may still be running, and their time is not in its own. */
    if (ending.cpu_us < 0 || WIFSIGNALED(ending.status))
        ranks->cpu_us = -1;
    else if (ranks->cpu_us >= 0 && ending.cpu_us > rank->start_cpu_us)
        ranks->cpu_us += ending.cpu_us - rank->start_cpu_us;
    process_close(&rank->process);
    *rank = ranks->items[--ranks->count];
}

static bool remove_if_ended(struct watched_ranks *ranks, size_t index)
{
    struct ending ending;
    if (!process_has_ended(&ranks->items[index].process, &ending))
        return false;
    remove_at(ranks, index, ending);
    return true;
}

enum verdict watched_ranks_add(struct watched_ranks *ranks, pid_t pid,
                               const struct message *message, int epoll_fd, void *event_data)
{
    for (size_t i = 0; i < ranks->count; i++)
        if (ranks->items[i].rank == message->rank)
            return remove_if_ended(ranks, i) ? RANK_HAS_ENDED : RANK_IS_TAKEN;
    if (rank_set_has(&ranks->seen, message->rank))
        return RANK_HAS_ENDED;
    /* The id is 0 for a process in a namespace that this one can't see into. */
    if (pid == 0 || !ARRAY_MAKE_ROOM(ranks))
        return RANK_IS_TAKEN;
    struct process process = process_open(pid);
    struct epoll_event event = {EPOLLIN, {event_data}};
    ranks->need_polling |= epoll_ctl(epoll_fd, EPOLL_CTL_ADD, process.pidfd, &event) != 0;
    ranks->items[ranks->count++] = (struct watched_rank){process, message->rank, message->value};
    if (ranks->seen.bits.length == 0 || message->rank < ranks->lowest)
        ranks->lowest = message->rank;
    rank_set_add(&ranks->seen, message->rank);
    return RANK_IS_ACCEPTED;
}

bool watched_ranks_remove(struct watched_ranks *ranks, pid_t pid, const struct message *message)
{
    for (size_t i = 0; i < ranks->count; i++) {
        if (ranks->items[i].process.pid != pid)
            continue;
        if (message->kind == MESSAGE_CANCEL)
            rank_set_remove(&ranks->seen, ranks->items[i].rank);
        remove_at(ranks, i, (struct ending){W_EXITCODE(message->exit_status, 0), message->value});
        /* The sender has to wait for the log if it is the last. */
        watched_ranks_poll(ranks);
        return true;
    }
    return false;
}

void watched_ranks_check(struct watched_ranks *ranks)
{
    for (size_t i = ranks->count; i-- > 0;)
        remove_if_ended(ranks, i);
}

void watched_ranks_poll(struct watched_ranks *ranks)
{
    while (ranks->need_polling && ranks->count > 0 &&
           remove_if_ended(ranks, ranks->polls++ % ranks->count))
        continue;
}
