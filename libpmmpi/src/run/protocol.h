/*
 * How the processes of a job talk to their node's monitor: messages on a Unix socket in the
 * abstract namespace, which leaves no file behind. Each side refuses another user's process.
 */
#ifndef PMMPI_PROTOCOL_H
#define PMMPI_PROTOCOL_H

#include "log/node_files/phase_log.h"

/* How pmmpi-run tells the preload library of the socket's name, of its own id, and of --ipm. */
#define MONITOR_VARIABLE "PMMPI_RUN_MONITOR"
#define PID_VARIABLE "PMMPI_RUN_PID"
#define IPM_VARIABLE "PMMPI_RUN_IPM"

/* It is part of the socket's name, so that releases which differ here never meet. */
enum { PROTOCOL_VERSION = 1, SOCKET_NAME_SIZE = 64 };

/* After the first four, the monitor hangs up once it has done what they ask. */
enum message_kind {
    /* The sender is a rank to watch, and gets an answer. `value` is its CPU microseconds. */
    MESSAGE_REGISTER,
    /* That rank is about to end with `exit_status`. `value` is the same. */
    MESSAGE_EXIT,
    /* That rank runs no command after all. `exit_status` is not 0 if it could not start one. */
    MESSAGE_CANCEL,
    /* The program has called pm_mpi_initialise, and writes its own log. */
    MESSAGE_WITHDRAW,
    /* The sender has started MPI. `name` is the program's, and `value` the job's size. */
    MESSAGE_PROGRAM,
    /* `value` is the step. The monitor hangs up on a rank whose steps, or phases, don't count. */
    MESSAGE_STEP,
    MESSAGE_PHASE,
    /* The sender's queue of phases is due a reading, or is filling up. */
    MESSAGE_WAKE,
    /* The sender publishes accelerators, and says so again after each byte from the monitor. */
    MESSAGE_PUBLISH,
};

/* It is sent only as far as the end of `name`. */
struct message {
    int32_t kind;
    union {
        int32_t rank;
        int32_t exit_status;
    };
    int64_t value;
    /* On the monotonic clock. */
    uint64_t time_ns;
    char name[PHASE_NAME_SIZE];
};

enum verdict {
    RANK_IS_ACCEPTED,
    /* Another process has that rank, so the sender belongs to another launch. */
    RANK_IS_TAKEN,
    /* The sender is that rank's next command, and the monitor is likely to end soon. */
    RANK_HAS_ENDED,
};

struct answer {
    int32_t verdict;
    /* As from monitor_shared_table. */
    int32_t table_id;
};

/*
 * A signal handler may call the functions below. Those that give a socket give -1 with errno set on
 * failure.
 */

/* EADDRINUSE if the name is taken. The socket doesn't block. */
int protocol_listen(const char *name);

/* No send, receive or connect waits longer than `patience_ms`. EACCES for another user's socket. */
int protocol_connect(const char *name, int patience_ms);

/* The process at the other end, or -1 if it is another user's. */
pid_t protocol_peer(int socket);

/* `flags` are send's. */
bool protocol_send(int socket, const struct message *message, int flags);

/* Sends one message, and waits for the monitor to hang up, though not for ever. */
void protocol_request(const char *name, const struct message *message);

#endif
