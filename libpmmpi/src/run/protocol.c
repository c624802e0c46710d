#include "protocol.h"

#include "clock.h"
#include "file_io.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* For a merge on a busy file system. If the monitor is then killed, its journal still counts. */
enum { REQUEST_PATIENCE_MS = 10000 };

static socklen_t make_address(struct sockaddr_un *address, const char *name)
{
    size_t length = strnlen(name, SOCKET_NAME_SIZE);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

static int give_up(int fd)
{
    if (fd >= 0)
        close_keeping_errno(fd);
    return -1;
}

int protocol_listen(const char *name)
{
    struct sockaddr_un address;
    socklen_t size = make_address(&address, name);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) != 0 || listen(fd, SOMAXCONN) != 0)
        return give_up(fd);
    return fd;
}

int protocol_connect(const char *name, int patience_ms)
{
    struct sockaddr_un address;
    socklen_t size = make_address(&address, name);
    struct timeval patience = {patience_ms / 1000, patience_ms % 1000 * 1000L};
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0 ||
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) != 0 ||
        TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, size)) != 0)
        return give_up(fd);
    if (protocol_peer(fd) >= 0)
        return fd;
    errno = EACCES;
    return give_up(fd);
}

pid_t protocol_peer(int socket)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    bool is_known = getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
    return is_known && peer.uid == geteuid() ? peer.pid : -1;
}

bool protocol_send(int socket, const struct message *message, int flags)
{
    size_t size = offsetof(struct message, name) + strlen(message->name);
    return send(socket, message, size, flags | MSG_NOSIGNAL) >= 0;
}

void protocol_request(const char *name, const struct message *message)
{
    uint64_t deadline_ns = monotonic_ns() + REQUEST_PATIENCE_MS * NS_PER_MS;
    int fd = protocol_connect(name, REQUEST_PATIENCE_MS);
    if (fd < 0)
        return;
    bool is_waiting = protocol_send(fd, message, 0);
    /* By a deadline, since a profiler's timer may interrupt every wait. */
    for (uint64_t now_ns; is_waiting && (now_ns = monotonic_ns()) < deadline_ns;) {
        int left_ms = (int)((deadline_ns - now_ns) / NS_PER_MS);
        is_waiting = poll(&(struct pollfd){fd, POLLIN, 0}, 1, left_ms) < 0 && errno == EINTR;
    }
    close(fd);
}
