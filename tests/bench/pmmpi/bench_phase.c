/*
 * What pm_mpi_phase costs its caller under pmmpi-run, against a write to /dev/null. Calls that are
 * apart must wake the monitor, and calls back to back must wait for it.
 */
#include "timing.h"

#include <pmmpi/pm_mpi_lib.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CALLS_APART = 500, CALLS_BACK_TO_BACK = 20000 };
#define SECONDS_APART 2e-3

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

static double median_apart(task *call)
{
    double seconds[CALLS_APART];
    for (int i = 0; i < CALLS_APART; i++) {
        double start = seconds_now();
        call(1);
        seconds[i] = seconds_now() - start;
        while (seconds_now() < start + SECONDS_APART)
            continue;
    }
    qsort(seconds, CALLS_APART, sizeof *seconds, ascending);
    return seconds[CALLS_APART / 2];
}

int main(void)
{
    null = open("/dev/null", O_WRONLY);
    struct comparison apart = {median_apart(name_phases), median_apart(write_nothing)};
    print_comparison("pm_mpi_phase, 2 ms apart (goal: 10 us), against a write to /dev/null", apart,
                     0);
    print_comparison("pm_mpi_phase, back to back (goal: 10 us), against a write to /dev/null",
                     compare(name_phases, write_nothing, CALLS_BACK_TO_BACK), 0);
    return 0;
}
