/* The sockets that a monitor has accepted. */
#ifndef PMMPI_CONNECTIONS_H
#define PMMPI_CONNECTIONS_H

#include "run/protocol.h"

struct connection {
    int fd;
    pid_t peer;
    bool is_publisher;
    /* Its last change of phase. */
    struct message phase;
    struct connection *next;
};

/* Accepts all that are waiting. Each goes into the list, and into `epoll_fd` by its address. */
void connections_accept(struct connection **list, int listener, int epoll_fd);

enum receipt { RECEIVED, NOTHING_YET, HUNG_UP };

/* `flags` are recv's. */
enum receipt connection_receive(const struct connection *connection, struct message *message,
                                int flags);

/* Takes it out of the list and frees it. Returns its socket, which the caller closes. */
int connections_remove(struct connection **list, struct connection *connection, int epoll_fd);

/* Has each publisher of accelerators take a reading now, and waits a little for that. */
void connections_refresh_publishers(const struct connection *list);

#endif
