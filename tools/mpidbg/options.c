#include "options.h"

#include "collect/slurm.h"
#include "help.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

/* Ranges take 24 bytes each, and about 50 as text. */
enum { MAX_RANGES = 1000000, MAX_OPERANDS = 2 * SIDE_COUNT };

enum { DEFAULT_INTERVAL_MS = 1000, DEFAULT_AFTER_MS = 300000 };

static const struct command_name {
    const char *name;
    enum command command;
    int operand_count;
    const char *if_too_few;
} commands[] = {
    {"why", COMMAND_WHY, 0, NULL},
    {"stacks", COMMAND_STACKS, 0, NULL},
    {"requests", COMMAND_REQUESTS, 0, NULL},
    {"snapshot", COMMAND_SNAPSHOT, 0, NULL},
    {"watch", COMMAND_WATCH, 0, NULL},
    {"types", COMMAND_ASK, 0, NULL},
    {"type", COMMAND_ASK, 1, "type needs a handle or a name"},
    {"comms", COMMAND_ASK, 0, NULL},
    {"comm", COMMAND_ASK, 1, "comm needs a handle or a name"},
    {"match", COMMAND_MATCH, MAX_OPERANDS,
     "match needs a count and a type for the send and the receive"},
};

static const char *const target_options[TARGET_KIND_COUNT] = {
    [TARGET_PID] = "--pid", [TARGET_CORE] = "--core",   [TARGET_SAVED] = "--saved",
    [TARGET_JOB] = "--job", [TARGET_SLURM] = "--slurm", [TARGET_SNAPSHOT] = "--snapshot"};

/* The options that only some commands take, and those commands. */
static const struct {
    const char *option, *commands;
} restrictions[] = {
    {"--saved", "match"},
    {"--snapshot", "why, stacks and requests"},
    {"--slurm", "why, stacks, requests, snapshot, watch, types, type, comms and comm"},
    {"--no-stop", "requests, types, type, comms, comm and match"},
    {"--map", "type"},
    {"--internal", "comms and requests"},
    {"--summary", "types and comms"},
    {"--since", "types and comms"},
    {"--dot", "why"},
    {"--interval", "why and snapshot"},
    {"--output", "snapshot"},
    {"-o", "snapshot"},
    {"--after", "watch"},
    {"--kill", "watch"},
};

enum { RESTRICTION_COUNT = sizeof restrictions / sizeof *restrictions };

struct parser {
    struct options options;
    char **argument;
    const struct command_name *command;
    const char *operands[MAX_OPERANDS];
    int operand_count;
    /* An option that means nothing without --map. */
    const char *map_option;
    bool has_restricted[RESTRICTION_COUNT];
};

static _Noreturn void refuse(const char *problem, const char *argument)
{
    fprintf(stderr, "mpidbg: %s%s\n" USAGE, problem, argument);
    exit(EXIT_BAD_USAGE);
}

static _Noreturn void print_and_exit(const char *text)
{
    fputs(text, stdout);
    exit(EXIT_SUCCESS);
}

static bool is_option(const char *argument, const char *name)
{
    size_t length = strlen(name);
    return strncmp(argument, name, length) == 0 && (!argument[length] || argument[length] == '=');
}

/* Whether the argument is "--name VALUE" or "--name=VALUE". */
static bool has_value(struct parser *parser, const char *name, const char **value)
{
    const char *argument = *parser->argument;
    if (!is_option(argument, name))
        return false;
    *value = argument[strlen(name)] ? argument + strlen(name) + 1 : *++parser->argument;
    if (!*value)
        refuse("a value must follow ", name);
    return true;
}

static int64_t parse_number(const char *text, int64_t least, int64_t most, const char *problem)
{
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, 10);
    if (errno != 0 || end == text || *end != '\0' || number < least || number > most)
        refuse(problem, text);
    return number;
}

static int64_t parse_count(const char *text)
{
    return parse_number(text, 0, INT64_MAX, "a count is a whole number from 0, not: ");
}

/* Less than a tenth of a second proves nothing, as a scheduler may keep a rank waiting as long. */
static int64_t parse_seconds(const char *text)
{
    char *end;
    double seconds = strtod(text, &end);
    if (end == text || *end != '\0' || !(seconds >= 0.1 && seconds <= 1e6))
        refuse("a time is from 0.1 to 1000000 seconds, not: ", text);
    return (int64_t)(seconds * 1000 + 0.5);
}

static bool is_slurm_id(const char *text)
{
    static const char digits[] = "0123456789";
    size_t job = strspn(text, digits), step = text[job] == '.' ? strspn(text + job + 1, digits) : 0;
    return job > 0 && job <= 10 && text[job + (step > 0) + step] == '\0';
}

/* Process ids may come as a list with commas, as `pgrep -d,` and `ps` write them. */
static void add_targets(struct options *options, enum target_kind kind, const char *text)
{
    bool is_process = kind == TARGET_PID || kind == TARGET_JOB;
    if (kind == TARGET_SLURM && !is_slurm_id(text))
        refuse("--slurm takes a job's number, or JOBID.STEP, not: ", text);
    for (bool has_more = true; has_more;) {
        size_t length = is_process ? strcspn(text, ",") : strlen(text);
        APPEND(&options->targets, (struct target){kind, checked(strndup(text, length)), 0});
        struct target *target = &options->targets.items[options->targets.count - 1];
        if (is_process)
            target->pid = (int)parse_number(target->name, 1, INT_MAX,
                                            kind == TARGET_PID ? "--pid takes process ids, not: "
                                                               : "--job takes a process id, not: ");
        has_more = text[length] != '\0';
        text += length + has_more;
    }
}

static bool take_option_with_value(struct parser *parser)
{
    struct options *options = &parser->options;
    const char *value;
    for (enum target_kind kind = 0; kind < TARGET_KIND_COUNT; kind++)
        if (has_value(parser, target_options[kind], &value)) {
            add_targets(options, kind, value);
            return true;
        }
    if (has_value(parser, "--count", &value)) {
        options->question.count = parse_count(value);
        parser->map_option = "--count";
    } else if (has_value(parser, "--max-ranges", &value)) {
        options->question.max_ranges =
            parse_number(value, 0, MAX_RANGES, "--max-ranges takes 0 to 1000000, not: ");
        parser->map_option = "--max-ranges";
    } else if (has_value(parser, "--interval", &value) || has_value(parser, "--after", &value)) {
        options->interval_ms = parse_seconds(value);
    } else {
        return has_value(parser, "-o", &options->output) ||
               has_value(parser, "--output", &options->output) ||
               has_value(parser, "--since", &options->since) ||
               has_value(parser, COLLECTOR_OPTION, &options->collector_job);
    }
    return true;
}

static bool take_flag(struct options *options, const char *argument)
{
    const struct {
        const char *name;
        bool *is_set;
    } flags[] = {{"--json", &options->question.json},
                 {"--map", &options->question.map},
                 {"--internal", &options->question.internal},
                 {"--summary", &options->question.summary},
                 {"--no-stop", &options->no_stop},
                 {"--dot", &options->dot},
                 {"--kill", &options->kill}};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        if (strcmp(argument, flags[i].name) == 0)
            return *flags[i].is_set = true;
    return false;
}

/* Not getopt, which would take a negative handle, as debuggers print them, for an option. */
static bool take_option(struct parser *parser)
{
    const char *argument = *parser->argument;
    if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0)
        print_and_exit(HELP);
    if (strcmp(argument, "--version") == 0)
        print_and_exit("mpidbg (hpcprobes) " HPCPROBES_VERSION "\n");
    if (strncmp(argument, "--", 2) != 0 && strcmp(argument, "-o") != 0)
        return false;
    for (size_t i = 0; i < RESTRICTION_COUNT; i++)
        parser->has_restricted[i] |= is_option(argument, restrictions[i].option);
    if (!take_flag(&parser->options, argument) && !take_option_with_value(parser))
        refuse("unknown option ", argument);
    return true;
}

static const struct command_name *find_command(const char *name)
{
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    refuse("unknown command ", name);
}

/* What follows the operands are more targets of the last kind, so that `--core core.*` works. */
static void take_word(struct parser *parser, const char *word)
{
    struct options *options = &parser->options;
    if (!parser->command)
        parser->command = find_command(word);
    else if (parser->operand_count < parser->command->operand_count)
        parser->operands[parser->operand_count++] = word;
    else if (options->targets.count > 0)
        add_targets(options, options->targets.items[options->targets.count - 1].kind, word);
    else
        refuse("unexpected argument ", word);
}

/* The launcher of `watch` follows "--", or starts with the first word that is no option. */
static bool take_launcher(struct parser *parser)
{
    const char *argument = *parser->argument;
    bool is_separator = strcmp(argument, "--") == 0;
    if (!parser->command || parser->command->command != COMMAND_WATCH ||
        (argument[0] == '-' && !is_separator))
        return false;
    parser->options.launcher =
        parser->argument[is_separator] ? parser->argument + is_separator : NULL;
    return true;
}

static bool lists(const char *list, const char *word)
{
    for (const char *at = list; (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ' ') && strchr(", ", at[strlen(word)]))
            return true;
    return false;
}

static void check_options(const struct parser *parser)
{
    const struct options *options = &parser->options;
    for (size_t i = 0; i < RESTRICTION_COUNT; i++)
        if (parser->has_restricted[i] && !lists(restrictions[i].commands, parser->command->name)) {
            char problem[32];
            snprintf(problem, sizeof problem, "%s goes with ", restrictions[i].option);
            refuse(problem, restrictions[i].commands);
        }
    if (parser->map_option && !options->question.map)
        refuse(parser->map_option, " goes with --map");
    if (options->dot && options->question.json)
        refuse("--dot and --json exclude each other", "");
    if (options->command == COMMAND_SNAPSHOT && !options->output)
        refuse("snapshot needs a folder, with -o", "");
}

static void check_targets(const struct options *options)
{
    size_t count = options->targets.count, of_kind[TARGET_KIND_COUNT] = {0};
    for (size_t i = 0; i < count; i++)
        of_kind[options->targets.items[i].kind]++;
    if (options->command == COMMAND_WATCH) {
        if ((options->launcher != NULL) + count != 1 ||
            of_kind[TARGET_JOB] + of_kind[TARGET_SLURM] != count)
            refuse("watch takes a launcher after --, or one --job or --slurm", "");
        return;
    }
    if (count == 0)
        refuse("name a target, with --job, --slurm, --pid or --core", "");
    if (options->command == COMMAND_MATCH && count > SIDE_COUNT)
        refuse("match takes one target or two", "");
    if (of_kind[TARGET_SLURM] > 0 && count > 1)
        refuse("--slurm takes one job, and no other target", "");
    if (of_kind[TARGET_SLURM] > 0 && options->since && options->since[0] != '/')
        refuse("with --slurm, --since takes a full path that all nodes can read", "");
    if (options->no_stop && of_kind[TARGET_PID] + of_kind[TARGET_JOB] + of_kind[TARGET_SLURM] == 0)
        refuse("--no-stop goes with --pid, --job and --slurm", "");
}

static void take_command(struct parser *parser)
{
    struct options *options = &parser->options;
    if (!parser->command)
        refuse("name a command, such as why, types or comms", "");
    if (parser->operand_count < parser->command->operand_count)
        refuse(parser->command->if_too_few, "");
    options->command = parser->command->command;
    find_topic(parser->command->name, &options->question.topic);
    options->question.subject = parser->operands[0];
    for (size_t i = 0; i < options->targets.count; i++)
        options->question.is_for_all |= i > 0 || options->targets.items[i].kind >= TARGET_JOB;
    for (size_t side = 0; 2 * side + 1 < (size_t)parser->operand_count; side++) {
        options->counts[side] = parse_count(parser->operands[2 * side]);
        options->types[side] = parser->operands[2 * side + 1];
    }
    if (options->interval_ms == 0 && options->command == COMMAND_WATCH)
        options->interval_ms = DEFAULT_AFTER_MS;
    if (options->interval_ms == 0 &&
        (options->command == COMMAND_WHY || options->command == COMMAND_SNAPSHOT))
        options->interval_ms = DEFAULT_INTERVAL_MS;
}

struct options parse_options(int argc, char **argv)
{
    struct parser parser = {.options = {.question = {.count = 1, .max_ranges = DEFAULT_MAX_RANGES},
                                        .arguments = argv + 1}};
    for (parser.argument = argv + 1; parser.argument < argv + argc && !take_launcher(&parser);
         parser.argument++)
        if (!take_option(&parser))
            take_word(&parser, *parser.argument);
    take_command(&parser);
    check_options(&parser);
    check_targets(&parser.options);
    return parser.options;
}

void targets_free(target_array *targets)
{
    for (size_t i = 0; i < targets->count; i++)
        free(targets->items[i].name);
    free(targets->items);
}
