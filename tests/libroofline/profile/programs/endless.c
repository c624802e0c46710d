/* A tight loop with no accesses to record, which a signal ends. The handler prints its rounds. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { LEAST_ROUNDS = 1000000 };

static volatile long rounds;

static void end(int signal_number)
{
    (void)signal_number;
    if (rounds < LEAST_ROUNDS)
        return;
    dprintf(STDOUT_FILENO, "%ld\n", rounds);
    _exit(0);
}

int main(int argc, char **argv)
{
    (void)argv;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = end}, NULL);
    ualarm(50000, 50000);
    double sum = argc;
    for (long round = 1; round != -argc; round++) {
        sum += 1;
        rounds = round;
    }
    return sum > 0;
}
