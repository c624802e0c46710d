/*
 * The CPU time that a node's monitor takes at 10 Hz, against waking as often to do nothing.
 * Every rank runs it under pmmpi-run. The argument names the source, for the result's line.
 */
#include "clock.h"
#include "launcher.h"
#include "log/lock/owner.h"
#include "log/log_files.h"
#include "setting.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SETTLE_SECONDS = 2,
    SECONDS = 10,
    SAMPLES_A_SECOND = 10,
    SAMPLES = SECONDS * SAMPLES_A_SECOND
};

static clockid_t monitors_clock(void)
{
    struct path path;
    struct owner monitor;
    clockid_t clock;
    const char *log = setting_text("PMMPI_RUN_LOG");
    int fd = log ? open(log_file(&path, log, ".d/owner.0"), O_RDONLY) : -1;
    if (fd < 0 || !owner_read(fd, &monitor) ||
        clock_getcpuclockid((pid_t)strtol(monitor.pid, NULL, 10), &clock) != 0)
        errx(EXIT_FAILURE, "run it under pmmpi-run");
    close(fd);
    return clock;
}

static double seconds_on(clockid_t clock)
{
    return (double)clock_ns(clock) / NS_PER_SECOND;
}

int main(int argc, char **argv)
{
    if (launcher_rank() > 0)
        return (int)sleep(2 * SETTLE_SECONDS + SECONDS);
    sleep(SETTLE_SECONDS);
    clockid_t monitor = monitors_clock();
    double sampling = -seconds_on(monitor), waking = -seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    for (int i = 0; i < SAMPLES; i++)
        usleep(1000000 / SAMPLES_A_SECOND);
    sampling += seconds_on(monitor);
    waking += seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    printf(
        "pmmpi-run: sampling %s at 10 Hz, with %ld rank(s): %.3f%% of a core (goal: 0.1); %.0f us "
        "a sample, against %.0f us for only waking: %.1f\n",
        argc > 1 ? argv[1] : "this node", labs(launcher_size()), 100 * sampling / SECONDS,
        1e6 * sampling / SAMPLES, 1e6 * waking / SAMPLES, sampling / waking);
    return 0;
}
