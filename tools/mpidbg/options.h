/* The command line. */
#ifndef MPIDBG_TOOL_OPTIONS_H
#define MPIDBG_TOOL_OPTIONS_H

#include "answers/match.h"
#include "answers/questions.h"

enum { EXIT_BAD_INPUT = 1, EXIT_BAD_USAGE = 2 };

enum target_kind { TARGET_PID, TARGET_CORE, TARGET_SAVED };

struct target {
    enum target_kind kind;
    /* The file's path, or the process id as text. */
    char *name;
    int pid;
};

struct options {
    /* `match` has a count and a type for each side in place of a question. */
    bool is_match;
    struct question question;
    int64_t counts[SIDE_COUNT];
    const char *types[SIDE_COUNT];
    ARRAY_OF(struct target) targets;
    bool no_stop;
};

/* Exits for --help, --version and bad usage. */
struct options parse_options(int argc, char **argv);
void options_free(struct options *options);

#endif
