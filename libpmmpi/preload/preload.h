/*
 * What pmmpi-run preloads into every process of a command. It measures nothing: it tells the node's
 * monitor of steps and phases, and lets it finish the log before the command ends.
 *
 * The PMPI_ names are taken too, because MPICH's mpi_f08 and all of Open MPI's Fortran call them
 * directly. That serves every Fortran compiler, however it spells its own names. None of these
 * functions has a handle among its arguments, so they can be passed on to any MPI.
 */
#ifndef PMMPI_PRELOAD_H
#define PMMPI_PRELOAD_H

#include "run/phase_queue.h"

#include <pthread.h>

/* Every MPI has this value for success. Any other is an error. */
enum { MPI_SUCCESS = 0, NO_MPI_LOADED = 16 };

int MPI_Init(int *argc, char ***argv);
int PMPI_Init(int *argc, char ***argv);
int MPI_Init_thread(int *argc, char ***argv, int required, int *provided);
int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided);
int MPI_Pcontrol(int level, ...);
int PMPI_Pcontrol(int level, ...);
void pm_mpi_phase(const char *name);
/* For libpmmpi, whose own pm_mpi_phase a program may reach through dlsym. */
void pm_mpi_preload_phase(const char *name);

/* What pmmpi-run left in the environment, which the program may change later. */
extern struct preload_settings {
    /* "" without pmmpi-run. */
    char monitor[SOCKET_NAME_SIZE];
    /* The process that the monitor watches. */
    pid_t command;
    int rank;
    bool reads_ipm;
} preload_settings;

void preload_settings_read(void);

/* A connection to the monitor, which is made for the first message. */
struct client {
    pthread_mutex_t lock;
    struct descriptor socket;
    /* The monitor has gone, or takes another rank's messages. */
    _Atomic bool is_ignored;
    /* The monitor didn't take the last message in time, so no call waits for it again. */
    bool is_stalled;
    /* For phases, once the monitor has offered it. */
    struct phase_queue *queue;
};

#define CLIENT_INITIALIZER                                                                         \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER                                                          \
    }

/* Any thread may call it. It keeps errno. `name` may be NULL. */
void client_send(struct client *client, enum message_kind kind, int64_t value, const char *name);

/* No other thread may be using the client. Its next message connects again. */
void client_disconnect(struct client *client);

/* False once the monitor has gone, or has chosen another rank's phases. */
bool phases_are_wanted(void);

/* `level` is 1 to enter the region whose name is at `address`, and -1 to leave the innermost. */
void change_ipm_region(int level, const char *address);

/* Ends a phase that this process began. */
void end_own_phase(void);

/* libpmmpi's pm_mpi_run_set_step, where that takes the samples, or else NULL. */
extern void (*set_step_in_library)(int step);

#endif
