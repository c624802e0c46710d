/*
 * What pm_mpi_phase costs its caller under pmmpi-run, against a write to /dev/null. The argument
 * names the counters, for the result's line.
 */
#include "timing.h"

#include <pmmpi/pm_mpi_lib.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CALLS_APART = 101, CALLS_BACK_TO_BACK = 20000 };

static int null;

static void name_phases(int count)
{
    static int calls;
    for (int i = 0; i < count; i++)
        pm_mpi_phase(calls++ % 2 ? "assemble" : "solve");
}

static void write_nothing(int count)
{
    for (int i = 0; i < count; i++)
        if (write(null, "assemble", 8) != 8)
            exit(EXIT_FAILURE);
}

static int ascending(const void *first, const void *second)
{
    double difference = *(const double *)first - *(const double *)second;
    return (difference > 0) - (difference < 0);
}

static double median_apart(task *call, int ms)
{
    double seconds[CALLS_APART];
    for (int i = 0; i < CALLS_APART; i++) {
        double start = seconds_now();
        call(1);
        seconds[i] = seconds_now() - start;
        while (seconds_now() < start + ms * 1e-3)
            continue;
    }
    qsort(seconds, CALLS_APART, sizeof *seconds, ascending);
    return seconds[CALLS_APART / 2];
}

int main(int argc, char **argv)
{
    printf("pmmpi-run: phases on %s\n", argc > 1 ? argv[1] : "this node");
    null = open("/dev/null", O_WRONLY);
    print_comparison("pm_mpi_phase back to back, against a write",
                     compare(name_phases, write_nothing, CALLS_BACK_TO_BACK), 0);
    for (int ms = 2; ms <= 20; ms *= 10) {
        char what[64];
        snprintf(what, sizeof what, "pm_mpi_phase every %d ms, against a write", ms);
        struct comparison apart = {median_apart(name_phases, ms), median_apart(write_nothing, ms)};
        print_comparison(what, apart, 0);
    }
    return 0;
}
