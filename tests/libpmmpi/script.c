/*
 * An MPI program that does what its arguments say, so that each test is a short script.
 * Each rank notes what happens in the file notes.RANK, which outlasts a kill.
 */
#include "faults.h"

#include <pmmpi/pm_mpi_lib.h>

#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <linux/capability.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { REUSED_START = 300, REUSED_END = 400 };

static int rank;
static char **word;

static int number(void)
{
    return (int)strtol(*word++, NULL, 10);
}

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "script: %s\n", what);
        exit(EXIT_FAILURE);
    }
}

static void initialise(void)
{
    const char *name = *word++;
    pm_mpi_initialise(strcmp(name, "NULL") == 0 ? NULL : name);
}

/* Even and odd ranks get a log each. */
static void initialise_halves(void)
{
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    pm_mpi_initialise_comm(rank % 2 ? "odd" : "even", half);
    MPI_Comm_free(&half);
}

static void record(void)
{
    int step = number(), substep = number(), sync = number(), before = number();
    errno = EDOM;
    feclearexcept(FE_ALL_EXCEPT);
    unsigned result = pm_mpi_record(step, substep, sync, before);
    require(errno == EDOM && fetestexcept(FE_ALL_EXCEPT) == 0, "the host's state changed");
    take_note("result", result);
    take_note("step", step);
}

static void name_phase(void)
{
    const char *name = *word++;
    errno = EDOM;
    feclearexcept(FE_ALL_EXCEPT);
    pm_mpi_phase(strcmp(name, "NULL") == 0 ? NULL : name);
    require(errno == EDOM && fetestexcept(FE_ALL_EXCEPT) == 0, "the host's state changed");
}

/* Steps 1 to N, with no synchronisation. */
static void record_many(void)
{
    for (int step = 1, count = number(); step <= count; step++)
        if (pm_mpi_record(step, 0, 0, 0) == PM_MPI_DONE)
            take_note("saved", step);
}

/* Synchronised records that seem a second apart, until one of them merges. */
static void record_until_merged(void)
{
    int merged = 0;
    for (int step = 1, before = log_writes; !merged; step++) {
        faults.skipped_seconds++;
        pm_mpi_record(step, 0, 1, 0);
        merged = log_writes > before;
        MPI_Bcast(&merged, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
}

static void await_file(void)
{
    for (int waited_ms = 0; access(*word, F_OK) != 0; waited_ms++) {
        require(waited_ms < 60000, "a file never came");
        usleep(1000);
    }
    word++;
}

static void skip_time(void)
{
    faults.skipped_seconds += 3600;
}

/* Run after run of steps that count on from 1, with many merges, until the job is killed. */
static void log_forever(void)
{
    enum { STEPS_A_MERGE = 20, STEPS_A_RUN = 110 };
    int substep = number();
    take_note("pid", getpid());
    await_file();
    for (int step = 1;; step++) {
        bool merges = step % STEPS_A_MERGE == 0;
        if (step % STEPS_A_RUN == 1)
            pm_mpi_initialise("log");
        if (merges)
            skip_time();
        require(pm_mpi_record(step, substep, merges, 0) == PM_MPI_DONE, "a record failed");
        take_note("step", step);
        if (step % STEPS_A_RUN == 0)
            pm_mpi_finalise();
    }
}

/* Rewrites a file in place, as sysfs does, and in one write, so that no poll finds it empty. */
static void put(void)
{
    int fd = open(*word++, O_WRONLY | O_CREAT, 0666);
    require(fd >= 0, "can't write a file");
    dprintf(fd, "%-80s\n", *word++);
    close(fd);
}

/* Two reads, since the first may have begun before this call. */
static void await_poll(void)
{
    faults.watched = *word++;
    faults.watched_reads = 0;
    for (int waited_ms = 0; faults.watched_reads < 2; waited_ms++) {
        require(waited_ms < 60000, "nothing polls");
        usleep(1000);
    }
}

static void note_threads(void)
{
    struct stat tasks;
    require(stat("/proc/self/task", &tasks) == 0, "can't count threads");
    take_note("threads", (long)tasks.st_nlink - 2);
}

static void replace_cpu_times(void)
{
    faults.cpu_times = *word++;
}

static void sleep_ms(void)
{
    usleep(1000 * (useconds_t)number());
}

static void remove_file(void)
{
    require(remove(*word++) == 0, "can't remove a file");
}

static void change_folder(void)
{
    require(chdir(*word++) == 0, "can't change folder");
}

static void pose_as_open_mpi(void)
{
    faults.library_version = "Open MPI v4.1.4, package: Debian";
}

static void barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static void die(void)
{
    raise(SIGKILL);
}

static void finalize_mpi(void)
{
    MPI_Finalize();
}

static void make_file_errors_fatal(void)
{
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
}

static void trap_floating_point(void)
{
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
}

static void use_locale(void)
{
    require(setlocale(LC_ALL, "") && *localeconv()->decimal_point == ',',
            "the locale has no decimal comma");
}

static void limit_file_size(void)
{
    rlim_t bytes = (rlim_t)number();
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes});
}

/* Root reads and writes any file until it gives up its capabilities. */
static void obey_permissions(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    require(syscall(SYS_capset, &header, none) == 0, "can't give up capabilities");
}

/* Leaves the process this many free descriptors. */
static void use_up_descriptors(void)
{
    int last = -1;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, 256});
    for (int fd; (fd = dup(STDERR_FILENO)) >= 0;)
        last = fd;
    for (int left = number(); left > 0; left--)
        close(last--);
}

static void close_stdout(void)
{
    close(STDOUT_FILENO);
}

static void print_line(void)
{
    puts("the program's own line");
    fflush(stdout);
}

/* As if the program had closed the library's descriptors, and opened a file under each number. */
static void reuse_descriptors(void)
{
    int own = open(*word++, O_RDWR | O_CREAT | O_APPEND, 0666);
    for (int fd = 0; fd < REUSED_END; fd++)
        if (fd >= REUSED_START || path_holds(fd, "/log") || path_holds(fd, "/sys-"))
            dup2(own, fd);
}

static void check_reused_descriptors(void)
{
    for (int fd = REUSED_START; fd < REUSED_END; fd++)
        require(fcntl(fd, F_GETFD) >= 0, "a descriptor of the program was closed");
}

static void kill_at_change(void)
{
    faults.changes_until_kill = number();
}

static void slow_merges_down(void)
{
    faults.merge_seconds = 1;
}

static void break_locks(void)
{
    faults.no_locks = true;
}

static void break_links(void)
{
    faults.no_links = true;
}

static void unsettle_freshness(void)
{
    faults.unsettled_reads = number();
}

static void hide_folder(void)
{
    faults.hidden = *word++;
}

static void fill_disk(void)
{
    faults.full_for = *word++;
}

static const struct command {
    const char *name;
    int arguments;
    void (*run)(void);
} commands[] = {
    {"init", 1, initialise},
    {"init-halves", 0, initialise_halves},
    {"record", 4, record},
    {"phase", 1, name_phase},
    {"close-stdout", 0, close_stdout},
    {"print", 0, print_line},
    {"reuse-descriptors", 1, reuse_descriptors},
    {"check-descriptors", 0, check_reused_descriptors},
    {"record-many", 1, record_many},
    {"record-until-merged", 0, record_until_merged},
    {"skip-time", 0, skip_time},
    {"log-forever", 2, log_forever},
    {"finalise", 0, pm_mpi_finalise},
    {"put", 2, put},
    {"await", 1, await_file},
    {"await-poll", 1, await_poll},
    {"threads", 0, note_threads},
    {"cpu-times", 1, replace_cpu_times},
    {"sleep", 1, sleep_ms},
    {"remove", 1, remove_file},
    {"chdir", 1, change_folder},
    {"barrier", 0, barrier},
    {"pose-as-open-mpi", 0, pose_as_open_mpi},
    {"die", 0, die},
    {"finalize-mpi", 0, finalize_mpi},
    {"fatal-file-errors", 0, make_file_errors_fatal},
    {"traps", 0, trap_floating_point},
    {"locale", 0, use_locale},
    {"limit-file-size", 1, limit_file_size},
    {"obey-permissions", 0, obey_permissions},
    {"kill-at-change", 1, kill_at_change},
    {"slow-merges", 0, slow_merges_down},
    {"no-locks", 0, break_locks},
    {"no-links", 0, break_links},
    {"descriptors", 1, use_up_descriptors},
    {"hide", 1, hide_folder},
    {"unsettle", 1, unsettle_freshness},
    {"fill-disk", 1, fill_disk},
    {0},
};

/* "on R" before a command gives it to that rank alone. */
static void run_next_command(void)
{
    int only = -1;
    if (strcmp(*word, "on") == 0) {
        word++;
        only = number();
    }
    const struct command *command = commands;
    while (command->name && strcmp(command->name, *word) != 0)
        command++;
    require(command->name != NULL, *word++);
    if (only < 0 || only == rank)
        command->run();
    else
        word += command->arguments;
}

int main(int argc, char **argv)
{
    word = argv + 1;
    if (strcmp(*word, "before-mpi") == 0) {
        word++;
        run_next_command();
    }
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    open_notes(rank);
    while (word < argv + argc)
        run_next_command();
    int finalized;
    MPI_Finalized(&finalized);
    return finalized ? EXIT_SUCCESS : MPI_Finalize();
}
