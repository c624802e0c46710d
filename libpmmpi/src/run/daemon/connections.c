#include "connections.h"

#include "clock.h"
#include "launch/rank_set.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#define PUBLISHER_PATIENCE_NS NS_PER_SECOND

static bool add(struct connection **list, int fd, int epoll_fd)
{
    pid_t peer = protocol_peer(fd);
    struct connection *connection = peer < 0 ? NULL : malloc(sizeof *connection);
    if (!connection ||
        epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {connection}}) != 0) {
        free(connection);
        return false;
    }
    *connection = (struct connection){.fd = fd, .peer = peer, .next = *list};
    *list = connection;
    return true;
}

void connections_accept(struct connection **list, int listener, int epoll_fd)
{
    for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;)
        if (!add(list, fd, epoll_fd))
            close(fd);
}

enum receipt connection_receive(const struct connection *connection, struct message *message,
                                int flags)
{
    *message = (struct message){0};
    ssize_t size = recv(connection->fd, message, sizeof *message, flags);
    /* A peer that ends with an answer unread causes this error once, ahead of its last messages. */
    if (size < 0 && errno == ECONNRESET)
        size = recv(connection->fd, message, sizeof *message, flags);
    if (size < 0 && errno == EAGAIN)
        return NOTHING_YET;
    message->name[sizeof message->name - 1] = '\0';
    bool is_whole = size >= (ssize_t)offsetof(struct message, name);
    return is_whole && message->rank >= 0 && message->rank < MAX_RANKS ? RECEIVED : HUNG_UP;
}

int connections_remove(struct connection **list, struct connection *connection, int epoll_fd)
{
    int fd = connection->fd;
    epoll_ctl(epoll_fd, EPOLL_CTL_DEL, fd, NULL);
    while (*list != connection)
        list = &(*list)->next;
    *list = connection->next;
    free(connection);
    return fd;
}

void connections_refresh_publishers(const struct connection *list)
{
    for (const struct connection *each = list; each; each = each->next)
        if (each->is_publisher)
            send(each->fd, "", 1, MSG_NOSIGNAL);
    uint64_t deadline_ns = monotonic_ns() + PUBLISHER_PATIENCE_NS;
    for (const struct connection *each = list; each; each = each->next) {
        uint64_t now_ns = monotonic_ns();
        if (each->is_publisher && now_ns < deadline_ns)
            poll(&(struct pollfd){each->fd, POLLIN, 0}, 1,
                 (int)((deadline_ns - now_ns) / NS_PER_MS));
    }
}
