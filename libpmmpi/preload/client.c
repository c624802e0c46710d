#include "preload.h"

#include "clock.h"
#include "launcher.h"
#include "setting.h"
#include "shared_memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* A full socket is emptied in far less, unless the monitor is stopped or waits for its disk. */
enum { SEND_PATIENCE_MS = 250, FULL_QUEUE_PAUSE_US = 50 };

struct preload_settings preload_settings;

void preload_settings_read(void)
{
    const char *monitor = setting_text(MONITOR_VARIABLE), *command = setting_text(PID_VARIABLE);
    if (!monitor || !command)
        return;
    long rank = launcher_rank();
    snprintf(preload_settings.monitor, sizeof preload_settings.monitor, "%s", monitor);
    preload_settings.command = (pid_t)strtol(command, NULL, 10);
    preload_settings.rank = rank < 0 || rank > INT_MAX ? 0 : (int)rank;
    preload_settings.reads_ipm = setting_text(IPM_VARIABLE) != NULL;
}

/* It connects again if the program has closed the socket. */
static int socket_of(struct client *client)
{
    int fd = descriptor_fd(&client->socket);
    if (fd >= 0)
        return fd;
    bool is_open = descriptor_adopt(&client->socket,
                                    protocol_connect(preload_settings.monitor, SEND_PATIENCE_MS));
    client->is_ignored = !is_open && errno != EMFILE && errno != ENFILE;
    return is_open ? client->socket.fd : -1;
}

static void send_locked(struct client *client, const struct message *message)
{
    int fd = socket_of(client);
    if (fd < 0)
        return;
    uint64_t deadline_ns = message->time_ns + SEND_PATIENCE_MS * NS_PER_MS;
    bool is_sent;
    do
        is_sent = protocol_send(fd, message, client->is_stalled ? MSG_DONTWAIT : 0);
    while (!is_sent && errno == EINTR && monotonic_ns() < deadline_ns);
    client->is_stalled = !is_sent;
    client->is_ignored = !is_sent && (errno == EPIPE || errno == ECONNRESET);
    if (client->is_ignored)
        descriptor_close(&client->socket);
}

static void wake_monitor(struct client *client, const struct message *change)
{
    send_locked(
        client,
        &(struct message){.kind = MESSAGE_WAKE, .rank = change->rank, .time_ns = change->time_ns});
}

static void accept_queue(struct client *client)
{
    struct phase_queue_offer offer;
    int fd = descriptor_fd(&client->socket);
    if (fd < 0 || recv(fd, &offer, sizeof offer, MSG_DONTWAIT) != sizeof offer)
        return;
    client->queue = phase_queue_attach(&offer);
}

static enum queue_result await_room(struct client *client, const struct message *change)
{
    enum queue_result result = QUEUE_IS_FULL;
    uint64_t deadline_ns = change->time_ns + SEND_PATIENCE_MS * NS_PER_MS;
    wake_monitor(client, change);
    while (result == QUEUE_IS_FULL && !client->is_ignored && monotonic_ns() < deadline_ns) {
        usleep(FULL_QUEUE_PAUSE_US);
        result = phase_queue_put(client->queue, change);
    }
    client->is_stalled = result == QUEUE_IS_FULL;
    return result;
}

static void leave_queue(struct client *client)
{
    if (client->queue)
        shmdt(client->queue);
    client->queue = NULL;
}

void client_disconnect(struct client *client)
{
    leave_queue(client);
    descriptor_close(&client->socket);
    pthread_mutex_init(&client->lock, NULL);
}

/* False if the change must go as a message. */
static bool queue_locked(struct client *client, const struct message *change)
{
    if (!client->queue)
        accept_queue(client);
    if (!client->queue)
        return false;
    enum queue_result result = phase_queue_put(client->queue, change);
    if (result == QUEUE_IS_FULL && !client->is_stalled)
        result = await_room(client, change);
    if (result == QUEUED_AND_DUE)
        wake_monitor(client, change);
    if (result == QUEUE_IS_CLOSED)
        leave_queue(client);
    return result != QUEUE_IS_CLOSED;
}

/* The wait is limited, since a fork or a signal handler may find the lock held for good. */
static bool lock(struct client *client)
{
    if (pthread_mutex_trylock(&client->lock) == 0)
        return true;
    uint64_t due_ns = clock_ns(CLOCK_REALTIME) + SEND_PATIENCE_MS * NS_PER_MS * 4;
    struct timespec due = {(time_t)(due_ns / NS_PER_SECOND), (long)(due_ns % NS_PER_SECOND)};
    if (pthread_mutex_timedlock(&client->lock, &due) == 0)
        return true;
    client->is_ignored = true;
    return false;
}

void client_send(struct client *client, enum message_kind kind, int64_t value, const char *name)
{
    if (!preload_settings.monitor[0] || client->is_ignored)
        return;
    int error = errno, cancel_state;
    struct message message = {
        .kind = kind, .rank = preload_settings.rank, .value = value, .time_ns = monotonic_ns()};
    phase_name_copy(message.name, name);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (lock(client)) {
        if (kind != MESSAGE_PHASE || !queue_locked(client, &message))
            send_locked(client, &message);
        pthread_mutex_unlock(&client->lock);
    }
    pthread_setcancelstate(cancel_state, NULL);
    errno = error;
}
