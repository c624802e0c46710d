/* Marks regions in the way that its argument names, into the table "table". */
#include "work.h"

#include <roofline/sampling.h>

#include <omp.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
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

/* Prints how many waits were interrupted, in a thread that takes signals only while it waits. */
static void poll_after_work(bool blocks_in_regions)
{
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    int interrupted = 0;
    for (int round = 0; round < 4; round++) {
        sigprocmask(SIG_SETMASK, blocks_in_regions ? &all : &none, NULL);
        roofline_sampling_start(0, 0, 0);
        roofline_sampling_stop(NULL, "brief");
        sigprocmask(SIG_SETMASK, &all, NULL);
        work_for(compute, 10);
        interrupted += ppoll(NULL, 0, &(struct timespec){.tv_nsec = 1000}, &none) < 0;
    }
    printf("%d\n", interrupted);
}

static void block_always(void)
{
    poll_after_work(true);
}

static void block_between_regions(void)
{
    poll_after_work(false);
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
                 {"block", block_always},
                 {"block_between", block_between_regions},
                 {"teams", use_teams}};
    roofline_sampling_init("table", argc > 2, ROOFLINE_MACHINE);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    roofline_sampling_fini();
    return 0;
}
