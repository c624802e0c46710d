/* Marks regions in the way that its argument names, into the table "table". */
#include "work.h"

#include <roofline/sampling.h>

#include <omp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

DEFINE_WORK(compute)

/* Obeys lines of "start FLOPS" and "stop LABEL". */
static void replay(void)
{
    char line[256];
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        if (strncmp(line, "start ", 6) == 0)
            roofline_sampling_start(0, strtol(line + 6, NULL, 10), 0);
        else
            roofline_sampling_stop(NULL, line + strlen("stop "));
    }
}

static void exit_without_fini(void)
{
    replay();
    exit(0);
}

static void fork_inside_a_region(void)
{
    roofline_sampling_start(0, 1, 0);
    roofline_sampling_stop(roofline_sampling_start(0, 10, 0), "before");
    pid_t child = fork();
    roofline_sampling_stop(roofline_sampling_start(0, 100, 0), child ? "parent" : "child");
    roofline_sampling_stop(NULL, "outer");
    if (child)
        wait(NULL);
}

static void touch_pages(void)
{
    enum { PAGES = 256, ROUNDS = 200 };
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (int round = 0; round < ROUNDS; round++) {
        volatile char *pages =
            mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (size_t i = 0; i < PAGES; i++)
            pages[i * page] = 1;
        munmap((void *)pages, PAGES * page);
    }
}

static void wait_in_each_way(void)
{
    roofline_sampling_start(0, 0, 0);
    work_for(compute, 100);
    roofline_sampling_stop(NULL, "computes");
    roofline_sampling_start(0, 0, 0);
    usleep(50000);
    roofline_sampling_stop(NULL, "sleeps");
    roofline_sampling_start(0, 0, 0);
    touch_pages();
    roofline_sampling_stop(NULL, "faults");
}

/* Waits that take signals, in a thread that takes none otherwise. Each is true if it ends well. */

static sigset_t all_signals, no_signals;
static volatile sig_atomic_t has_rung;

static bool wait_in_ppoll(void)
{
    return ppoll(NULL, 0, &(struct timespec){.tv_nsec = 1000}, &no_signals) == 0;
}

static bool wait_in_pselect(void)
{
    return pselect(0, NULL, NULL, NULL, &(struct timespec){.tv_nsec = 1000}, &no_signals) == 0;
}

static bool wait_in_epoll(void)
{
    return epoll_pwait(epoll_create1(0), &(struct epoll_event){0}, 1, 1, &no_signals) == 0;
}

static void ring(int signal_number)
{
    (void)signal_number;
    has_rung = true;
}

static bool wait_in_sigsuspend(void)
{
    has_rung = false;
    signal(SIGALRM, ring);
    ualarm(2000, 0);
    sigsuspend(&no_signals);
    return has_rung;
}

enum blocking { BLOCKS_FROM_THE_START, BLOCKS_IN_A_REGION, BLOCKS_AFTER_A_REGION, BLOCKING_COUNT };

struct waiter {
    bool (*wait)(void);
    enum blocking blocking;
};

static bool is_sample_pending(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGURG);
}

static void *work_and_wait(void *argument)
{
    const struct waiter *waiter = argument;
    bool is_sampled = waiter->blocking != BLOCKS_FROM_THE_START;
    pthread_sigmask(SIG_SETMASK, is_sampled ? &no_signals : &all_signals, NULL);
    roofline_sampling_start(0, 0, 0);
    if (waiter->blocking != BLOCKS_IN_A_REGION)
        roofline_sampling_stop(NULL, "brief");
    pthread_sigmask(SIG_SETMASK, &all_signals, NULL);
    for (int round = 0; round < (is_sampled ? 1000 : 2) && !is_sample_pending(); round++)
        work_for(compute, 5);
    printf("%d ", is_sample_pending());
    printf("%d\n", waiter->wait());
    if (waiter->blocking == BLOCKS_IN_A_REGION)
        roofline_sampling_stop(NULL, "waits");
    return NULL;
}

/* Prints, for each way to wait and to block, whether a sample was pending and the wait ended well.
 */
static void wait_with_signals_blocked(void)
{
    bool (*const waits[])(void) = {wait_in_ppoll, wait_in_pselect, wait_in_epoll,
                                   wait_in_sigsuspend};
    sigfillset(&all_signals);
    sigemptyset(&no_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, NULL);
    for (size_t i = 0; i < sizeof waits / sizeof *waits; i++) {
        for (enum blocking blocking = 0; blocking < BLOCKING_COUNT; blocking++) {
            struct waiter waiter = {waits[i], blocking};
            pthread_t thread;
            if (pthread_create(&thread, NULL, work_and_wait, &waiter) == 0)
                pthread_join(thread, NULL);
        }
    }
}

static void use_teams(void)
{
    roofline_sampling_start(1, 0, 0);
    compute(300000);
    roofline_sampling_stop(NULL, "serial");

    roofline_sampling_start(1, 0, 0);
#pragma omp parallel
    {
        roofline_sampling_start(0, 0, 0);
        compute(1000L * (omp_get_thread_num() + 1));
        roofline_sampling_stop(NULL, "uneven");
    }
    roofline_sampling_stop(NULL, "around");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"replay", replay},
                 {"exit", exit_without_fini},
                 {"fork", fork_inside_a_region},
                 {"wait", wait_in_each_way},
                 {"block", wait_with_signals_blocked},
                 {"teams", use_teams}};
    roofline_sampling_init("table", argc > 2, ROOFLINE_MACHINE);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    roofline_sampling_fini();
    return 0;
}
