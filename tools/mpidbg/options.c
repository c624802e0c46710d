#include "options.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USAGE                                                                                      \
    "usage: mpidbg types (--pid N | --core FILE) [--json] [--no-stop]\n"                           \
    "       mpidbg type HANDLE_OR_NAME (--pid N | --core FILE) [--json] [--no-stop]\n"

static const char help[] =
    USAGE "\n"
          "Explains the MPI datatypes of a running process or a core file.\n"
          "\n"
          "  types        list the live derived types, a line each\n"
          "  type X       show one type as a tree of its constructors. X is a name, or a C or\n"
          "               Fortran handle in decimal or with 0x\n"
          "\n"
          "  --pid N      read process N (a rank, not mpiexec), stopping it for a moment\n"
          "  --no-stop    read it while it runs\n"
          "  --core FILE  read a core file\n"
          "  --json       write JSON\n"
          "  --help, --version\n";

static _Noreturn void refuse(const char *problem, const char *argument)
{
    fprintf(stderr, "mpidbg: %s%s\n" USAGE, problem, argument);
    exit(EXIT_BAD_USAGE);
}

static _Noreturn void answer(const char *text)
{
    fputs(text, stdout);
    exit(EXIT_SUCCESS);
}

/* The value of "--name VALUE" or "--name=VALUE", or NULL if **arguments is something else. */
static const char *value_of(const char *name, char ***arguments)
{
    const char *argument = **arguments;
    size_t length = strlen(name);
    if (strncmp(argument, name, length) != 0)
        return NULL;
    if (argument[length] != '\0')
        return argument[length] == '=' ? argument + length + 1 : NULL;
    if (!*++*arguments)
        refuse("a value must follow ", name);
    return **arguments;
}

static int parse_pid(const char *text)
{
    char *end;
    long pid = strtol(text, &end, 10);
    if (*end != '\0' || pid <= 0 || pid > INT_MAX)
        refuse("--pid takes one process id, not: ", text);
    return (int)pid;
}

/* Not getopt, which would take a negative handle, as debuggers print them, for an option. */
static bool take_option(struct options *options, char ***arguments, int *target_count)
{
    const char *argument = **arguments;
    const char *pid = value_of("--pid", arguments);
    const char *core = pid ? NULL : value_of("--core", arguments);
    *target_count += pid || core;
    if (pid)
        options->pid = parse_pid(pid);
    else if (core)
        options->core = core;
    else if (strcmp(argument, "--json") == 0)
        options->json = true;
    else if (strcmp(argument, "--no-stop") == 0)
        options->no_stop = true;
    else if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0)
        answer(help);
    else if (strcmp(argument, "--version") == 0)
        answer("mpidbg (hpcprobes) " HPCPROBES_VERSION "\n");
    else if (strncmp(argument, "--", 2) == 0)
        refuse("unknown option ", argument);
    else
        return false;
    return true;
}

struct options parse_options(int argc, char **argv)
{
    struct options options = {0};
    const char *command = NULL;
    int target_count = 0;
    for (char **argument = argv + 1; argument < argv + argc; argument++) {
        if (take_option(&options, &argument, &target_count))
            continue;
        if (!command)
            command = *argument;
        else if (!options.type && strcmp(command, "type") == 0)
            options.type = *argument;
        else
            refuse("unexpected argument ", *argument);
    }
    if (!command)
        refuse("name a command: types or type", "");
    if (strcmp(command, "type") != 0 && strcmp(command, "types") != 0)
        refuse("unknown command ", command);
    if (strcmp(command, "type") == 0 && !options.type)
        refuse("type needs a handle or a name", "");
    if (target_count != 1)
        refuse("name one target, with --pid or --core", "");
    if (options.no_stop && options.core)
        refuse("--no-stop goes with --pid", "");
    return options;
}
