/* The command line. */
#ifndef MPIDBG_TOOL_OPTIONS_H
#define MPIDBG_TOOL_OPTIONS_H

#include "answers/match.h"
#include "answers/questions.h"

enum { EXIT_BAD_INPUT = 1, EXIT_BAD_USAGE = 2 };

enum command {
    /* `types`, `type`, `comms` and `comm`, which the question tells apart. */
    COMMAND_ASK,
    COMMAND_MATCH,
    COMMAND_WHY,
    COMMAND_STACKS,
    COMMAND_REQUESTS,
    COMMAND_SNAPSHOT,
    COMMAND_WATCH
};

enum target_kind {
    TARGET_PID,
    TARGET_CORE,
    TARGET_SAVED,
    TARGET_JOB,
    TARGET_SLURM,
    TARGET_SNAPSHOT,
    TARGET_KIND_COUNT
};

struct target {
    enum target_kind kind;
    /* The path, or the id as text. */
    char *name;
    int pid;
};

typedef ARRAY_OF(struct target) target_array;

struct options {
    enum command command;
    /* Its `json` and `internal` serve every command. */
    struct question question;
    /* For `match`: a count and a type for each side. */
    int64_t counts[SIDE_COUNT];
    const char *types[SIDE_COUNT];
    target_array targets;
    bool no_stop, dot, kill;
    /* How long ranks are watched: --interval, or for `watch`, --after. */
    int64_t interval_ms;
    const char *output, *since;
    /* The command that `watch` runs, or NULL. It ends with NULL, as do all the arguments. */
    char **launcher;
    char **arguments;
    /* The Slurm job for which this process is the collector of its node, or NULL. */
    const char *collector_job;
};

/* Exits for --help, --version and bad usage. */
struct options parse_options(int argc, char **argv);
void targets_free(target_array *targets);

#endif
