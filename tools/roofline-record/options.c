#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { EXIT_BAD_USAGE = 2 };

static const char usage[] =
    "usage: roofline-record -o FOLDER [--times] [--traffic HOW] [--] PROGRAM [ARGUMENT...]\n"
    "       roofline-record --check PROGRAM\n";

static const char help[] =
    "\n"
    "Profiles the functions and loops of an unchanged program. Start every rank with it:\n"
    "\n"
    "  mpiexec -n 256 roofline-record -o profile -- ./solver input\n"
    "  roofline-report profile\n"
    "\n"
    "  -o, --output FOLDER  where each process writes its file\n"
    "  --times              sample time only, at native speed, and count nothing\n"
    "  --traffic HOW        simulate the caches: off, sampled (the default) or full\n"
    "  --skip-marked        leave a program that links libroofline to its own regions\n"
    "  --check              run nothing, and say if the program can't be profiled\n"
    "  -h, --help           show this text\n"
    "  --version            show the version\n"
    "\n"
    "The exit status is the program's.\n";

static _Noreturn void refuse(const char *problem)
{
    if (problem)
        fprintf(stderr, "roofline-record: %s\n", problem);
    fputs(usage, stderr);
    exit(EXIT_BAD_USAGE);
}

static const char *parse_traffic(const char *text)
{
    static const char *const choices[] = {"off", "sampled", "full"};
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++)
        if (strcasecmp(text, choices[i]) == 0)
            return choices[i];
    refuse("--traffic takes off, sampled or full");
}

struct options parse_options(int argc, char **argv)
{
    static const struct option long_options[] = {
        {"output", required_argument, NULL, 'o'},  {"times", no_argument, NULL, 't'},
        {"traffic", required_argument, NULL, 'c'}, {"skip-marked", no_argument, NULL, 's'},
        {"check", no_argument, NULL, 'k'},         {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},       {0}};
    struct options options = {0};
    /* "+" stops at the program's name, whose options are its own. */
    for (int option; (option = getopt_long(argc, argv, "+o:h", long_options, NULL)) != -1;) {
        switch (option) {
        case 'o':
            options.folder = optarg;
            break;
        case 't':
            options.times = true;
            break;
        case 'c':
            options.traffic = parse_traffic(optarg);
            break;
        case 's':
            options.skip_marked = true;
            break;
        case 'k':
            options.only_check = true;
            break;
        case 'h':
            printf("%s%s", usage, help);
            exit(EXIT_SUCCESS);
        case 'v':
            puts("roofline-record (hpcprobes) " HPCPROBES_VERSION);
            exit(EXIT_SUCCESS);
        default:
            refuse(NULL);
        }
    }
    options.command = argv + optind;
    if (optind == argc)
        refuse("name a program to run");
    if (!options.only_check && (!options.folder || !*options.folder))
        refuse("name the profile's folder with -o");
    if (options.times && options.traffic && strcasecmp(options.traffic, "off") != 0)
        refuse("--times counts nothing, so it can't simulate traffic");
    return options;
}
