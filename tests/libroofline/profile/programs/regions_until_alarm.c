/* Marks empty regions until a handler ends the process, most likely inside a call of ours. */
#include <roofline/sampling.h>

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void end(int signal_number)
{
    (void)signal_number;
    _exit(0);
}

int main(int argc, char **argv)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = end}, NULL);
    roofline_sampling_init("table", 0, ROOFLINE_MACHINE);
    ualarm(argc > 1 ? (useconds_t)strtoul(argv[1], NULL, 10) : 1, 0);
    for (;;)
        roofline_sampling_stop(roofline_sampling_start(0, 0, 0), "empty");
}
