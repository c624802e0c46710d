/*
 * The CPU time that a node's monitor takes at 10 Hz while the ranks compute, against a process that
 * only makes the same system calls. Every rank runs it under pmmpi-run. The arguments are the
 * source's name, for the result's line, the number of files that a sample reads, and the file if it
 * is a real one.
 */
#include "clock.h"
#include "launcher.h"
#include "log/lock/owner.h"
#include "log/log_files.h"
#include "log/record.h"
#include "setting.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SETTLE_SECONDS = 2, SECONDS = 10, SAMPLES_A_SECOND = 10 };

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

static void compute(int seconds)
{
    for (uint64_t end_ns = monotonic_ns() + seconds * NS_PER_SECOND; monotonic_ns() < end_ns;)
        continue;
}

/* Only the system calls of a monitor, whose journal and simulated counters are in this folder. */
static _Noreturn void make_bare_calls(long reads, const char *real_file)
{
    char record[RECORD_SIZE] = "";
    int counter = real_file ? open(real_file, O_RDONLY) : open(".", O_RDWR | O_TMPFILE, 0600);
    int journal = open(".", O_RDWR | O_TMPFILE, 0600);
    bool works = real_file || write(counter, record, sizeof record) > 0;
    for (off_t end = 0; works; end += RECORD_SIZE) {
        usleep(1000000 / SAMPLES_A_SECOND);
        for (long i = 0; i < reads; i++)
            works &= pread(counter, record, sizeof record, 0) > 0;
        works &= pwrite(journal, record, sizeof record, end) > 0;
    }
    err(EXIT_FAILURE, "can't use a file in this folder");
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: bench_sampling SOURCE READS [FILE]");
    if (launcher_rank() > 0) {
        compute(2 * SETTLE_SECONDS + SECONDS);
        return 0;
    }
    pid_t baseline = fork();
    if (baseline == 0)
        make_bare_calls(strtol(argv[2], NULL, 10), argv[3]);
    compute(SETTLE_SECONDS);
    clockid_t monitor = monitors_clock(), bare;
    if (baseline < 0 || clock_getcpuclockid(baseline, &bare) != 0)
        errx(EXIT_FAILURE, "can't start the baseline");
    double sampling = -seconds_on(monitor), calling = -seconds_on(bare);
    compute(SECONDS);
    sampling += seconds_on(monitor);
    calling += seconds_on(bare);
    kill(baseline, SIGKILL);
    printf(
        "pmmpi-run: sampling %s at 10 Hz, with %ld rank(s): %.3f%% of a core (goal: 0.1), against "
        "%.3f%% for its bare system calls: %.1f\n",
        argv[1], labs(launcher_size()), 100 * sampling / SECONDS, 100 * calling / SECONDS,
        sampling / calling);
    return 0;
}
