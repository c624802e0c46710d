#include "options.h"

#include <pmmpi/pm_mpi_run.h>

#include <getopt.h>
#include <stdlib.h>

static const char usage[] =
    "usage: pmmpi-run [-o LOG] [--label TEXT] [--interval SECONDS] [--ipm] [--quiet]\n"
    "                 [--] PROGRAM [ARGUMENT...]\n"
    "       pmmpi-run --list-sources\n";

static const char help[] =
    "\n"
    "Logs each node's power and energy through any command. Put it after the launcher:\n"
    "\n"
    "  pmmpi-run -o a.log -- python3 train.py\n"
    "  srun pmmpi-run -o pmc/log.out -- ./solver input\n"
    "  pmmpi-report pmc/log.out\n"
    "\n"
    "  -o, --output LOG    the log, which is appended to (default: pm_log.out)\n"
    "  --label TEXT        names the run; a comparison takes runs of one label as repeats\n"
    "  --interval SECONDS  the time between samples, from 0.001 to 86400 (default: 0.1)\n"
    "  --ipm               read MPI_Pcontrol(1, \"name\") and (-1, \"name\") as a phase, like IPM\n"
    "  --quiet             leave out the closing line, with the energy and the time\n"
    "  --list-sources      show what this node can measure, and why it can't measure the rest\n"
    "  -h, --help          show this text\n"
    "  --version           show the version\n"
    "\n"
    "Samples are at step 0 until the program calls MPI_Pcontrol(STEP). On a machine with no\n"
    "counters, PMMPI_SOURCE=model gives an estimate. The exit status is the program's.\n";

static _Noreturn void refuse(const char *problem)
{
    if (problem)
        fprintf(stderr, "pmmpi-run: %s\n", problem);
    fputs(usage, stderr);
    exit(EXIT_BAD_USAGE);
}

static unsigned long long parse_interval(const char *text)
{
    char *end;
    double microseconds = strtod(text, &end) * 1e6 + 0.5;
    if (*end || !(microseconds >= PM_MPI_RUN_MIN_INTERVAL_US &&
                  microseconds <= PM_MPI_RUN_MAX_INTERVAL_US + 1))
        refuse("--interval takes a number of seconds from 0.001 to 86400");
    return (unsigned long long)microseconds;
}

struct options parse_options(int argc, char **argv)
{
    static const struct option long_options[] = {{"output", required_argument, NULL, 'o'},
                                                 {"interval", required_argument, NULL, 'i'},
                                                 {"list-sources", no_argument, NULL, 'l'},
                                                 {"help", no_argument, NULL, 'h'},
                                                 {"label", required_argument, NULL, 'L'},
                                                 {"ipm", no_argument, NULL, 'I'},
                                                 {"quiet", no_argument, NULL, 'q'},
                                                 {"version", no_argument, NULL, 'v'},
                                                 {0}};
    struct options options = {.run = {.log = "pm_log.out", .interval_us = PM_MPI_RUN_INTERVAL_US}};
    /* "+" stops at the program's name, whose options are its own. */
    for (int option; (option = getopt_long(argc, argv, "+o:h", long_options, NULL)) != -1;) {
        switch (option) {
        case 'o':
            options.run.log = optarg;
            break;
        case 'i':
            options.run.interval_us = parse_interval(optarg);
            break;
        case 'L':
            options.run.label = *optarg ? optarg : NULL;
            break;
        case 'I':
            options.reads_ipm = true;
            break;
        case 'q':
            options.run.is_quiet = true;
            break;
        case 'l':
            options.list_sources = true;
            break;
        case 'h':
            printf("%s%s", usage, help);
            exit(EXIT_SUCCESS);
        case 'v':
            puts("pmmpi-run (hpcprobes) " HPCPROBES_VERSION);
            exit(EXIT_SUCCESS);
        default:
            refuse(NULL);
        }
    }
    options.run.command = argv + optind;
    if (!*options.run.log)
        refuse("the log's name is empty");
    if (options.list_sources == (optind < argc))
        refuse(options.list_sources ? "--list-sources runs no program" : "name a program to run");
    return options;
}
