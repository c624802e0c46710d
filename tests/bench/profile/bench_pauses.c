/*
 * Reads the clock in a loop, and prints the share of the time for which it was interrupted. That
 * shows a sampler's cost where whole runs vary by more than it.
 */
#include "timing.h"

#include <stdio.h>

int main(void)
{
    /* Anything longer is the host's doing, or another process's. */
    const double seconds = 5, shortest_pause = 1e-6, longest_pause = 200e-6;
    double start = seconds_now(), last = start, paused = 0;
    while (last < start + seconds) {
        double now = seconds_now();
        paused += now - last > shortest_pause && now - last < longest_pause ? now - last : 0;
        last = now;
    }
    printf("%f\n", paused / seconds);
    return 0;
}
