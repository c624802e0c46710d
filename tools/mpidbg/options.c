#include "options.h"

#include "answers/checked.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#define USAGE                                                                                      \
    "usage: mpidbg types TARGET...\n"                                                              \
    "       mpidbg type HANDLE_OR_NAME [--map] TARGET...\n"                                        \
    "       mpidbg comms [--internal] TARGET...\n"                                                 \
    "       mpidbg comm HANDLE_OR_NAME TARGET...\n"                                                \
    "       mpidbg match COUNT TYPE TARGET COUNT TYPE [TARGET]\n"                                  \
    "       where TARGET is --pid N or --core FILE\n"

static const char help[] =
    USAGE "\n"
          "Explains the MPI datatypes and communicators of running processes or core files.\n"
          "With several targets, the ranks that agree are shown together.\n"
          "\n"
          "  types           list the live derived types, a line each\n"
          "  type X          show one type as a tree of its constructors. X is a name, or a C\n"
          "                  or Fortran handle in decimal or with 0x\n"
          "  comms, comm X   show the communicators, or one: rank, size, members and topology\n"
          "  match           say whether a send, named first, fits a receive; exit 1 if not\n"
          "\n"
          "  --pid N...      read process N (a rank, not mpiexec), stopping it for a moment\n"
          "  --no-stop       read it while it runs\n"
          "  --core FILE...  read a core file\n"
          "  --saved FILE    for match: read what `type --json` or `types --json` wrote\n"
          "  --map           list the bytes that the type touches, with gaps and overlaps\n"
          "  --count N       of the type, for --map (1)\n"
          "  --max-ranges N  to list, for --map (100)\n"
          "  --internal      list the communicators that the MPI made for itself too\n"
          "  --json          write JSON\n"
          "  --help, --version\n";

/* Ranges take 24 bytes each, and about 50 as text. */
enum { MAX_RANGES = 1000000, MAX_OPERANDS = 2 * SIDE_COUNT };

static const struct command {
    const char *name;
    int operand_count;
    const char *if_too_few;
} commands[] = {
    {"types", 0, NULL},
    {"type", 1, "type needs a handle or a name"},
    {"comms", 0, NULL},
    {"comm", 1, "comm needs a handle or a name"},
    {"match", MAX_OPERANDS, "match needs a count and a type for the send and the receive"},
};

struct parser {
    struct options options;
    char **argument;
    const struct command *command;
    const char *operands[MAX_OPERANDS];
    int operand_count;
    /* An option that means nothing without --map. */
    const char *map_option;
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

/* Whether the argument is "--name VALUE" or "--name=VALUE". */
static bool has_value(struct parser *parser, const char *name, const char **value)
{
    const char *argument = *parser->argument;
    size_t length = strlen(name);
    if (strncmp(argument, name, length) != 0 || (argument[length] && argument[length] != '='))
        return false;
    *value = argument[length] ? argument + length + 1 : *++parser->argument;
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

/* Process ids may come as a list with commas, as `pgrep -d,` and `ps` write them. */
static void add_targets(struct options *options, enum target_kind kind, const char *text)
{
    for (bool has_more = true; has_more;) {
        size_t length = kind == TARGET_PID ? strcspn(text, ",") : strlen(text);
        struct target target = {kind, checked(strndup(text, length)), 0};
        if (kind == TARGET_PID)
            target.pid =
                (int)parse_number(target.name, 1, INT_MAX, "--pid takes process ids, not: ");
        APPEND(&options->targets, target);
        has_more = text[length] != '\0';
        text += length + has_more;
    }
}

static bool take_option_with_value(struct parser *parser)
{
    struct options *options = &parser->options;
    const char *value;
    if (has_value(parser, "--pid", &value)) {
        add_targets(options, TARGET_PID, value);
    } else if (has_value(parser, "--core", &value)) {
        add_targets(options, TARGET_CORE, value);
    } else if (has_value(parser, "--saved", &value)) {
        add_targets(options, TARGET_SAVED, value);
    } else if (has_value(parser, "--count", &value)) {
        options->question.count = parse_count(value);
        parser->map_option = "--count";
    } else if (has_value(parser, "--max-ranges", &value)) {
        options->question.max_ranges =
            parse_number(value, 0, MAX_RANGES, "--max-ranges takes 0 to 1000000, not: ");
        parser->map_option = "--max-ranges";
    } else {
        return false;
    }
    return true;
}

/* Not getopt, which would take a negative handle, as debuggers print them, for an option. */
static bool take_option(struct parser *parser)
{
    struct options *options = &parser->options;
    const char *argument = *parser->argument;
    if (strcmp(argument, "--json") == 0)
        options->question.json = true;
    else if (strcmp(argument, "--map") == 0)
        options->question.map = true;
    else if (strcmp(argument, "--internal") == 0)
        options->question.internal = true;
    else if (strcmp(argument, "--no-stop") == 0)
        options->no_stop = true;
    else if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0)
        print_and_exit(help);
    else if (strcmp(argument, "--version") == 0)
        print_and_exit("mpidbg (hpcprobes) " HPCPROBES_VERSION "\n");
    else if (strncmp(argument, "--", 2) != 0)
        return false;
    else if (!take_option_with_value(parser))
        refuse("unknown option ", argument);
    return true;
}

static const struct command *find_command(const char *name)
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

static void check_targets(const struct options *options)
{
    bool has_kind[TARGET_SAVED + 1] = {false};
    for (size_t i = 0; i < options->targets.count; i++)
        has_kind[options->targets.items[i].kind] = true;
    if (options->targets.count == 0)
        refuse("name a target, with --pid or --core", "");
    if (options->is_match && options->targets.count > SIDE_COUNT)
        refuse("match takes one target or two", "");
    if (!options->is_match && has_kind[TARGET_SAVED])
        refuse("--saved goes with match", "");
    if (options->no_stop && !has_kind[TARGET_PID])
        refuse("--no-stop goes with --pid", "");
}

static void take_command(struct parser *parser)
{
    struct options *options = &parser->options;
    if (!parser->command)
        refuse("name a command: types, type, comms, comm or match", "");
    if (parser->operand_count < parser->command->operand_count)
        refuse(parser->command->if_too_few, "");
    options->is_match = !find_topic(parser->command->name, &options->question.topic);
    options->question.subject = parser->operands[0];
    options->question.is_for_all = options->targets.count > 1;
    for (size_t side = 0; 2 * side + 1 < (size_t)parser->operand_count; side++) {
        options->counts[side] = parse_count(parser->operands[2 * side]);
        options->types[side] = parser->operands[2 * side + 1];
    }
    if (parser->map_option && !options->question.map)
        refuse(parser->map_option, " goes with --map");
    if (options->question.map && options->question.topic != TOPIC_TYPE)
        refuse("--map goes with type", "");
    if (options->question.internal && options->question.topic != TOPIC_COMMS)
        refuse("--internal goes with comms", "");
}

struct options parse_options(int argc, char **argv)
{
    struct parser parser = {.options.question = {.count = 1, .max_ranges = DEFAULT_MAX_RANGES}};
    for (parser.argument = argv + 1; parser.argument < argv + argc; parser.argument++)
        if (!take_option(&parser))
            take_word(&parser, *parser.argument);
    take_command(&parser);
    check_targets(&parser.options);
    return parser.options;
}

void options_free(struct options *options)
{
    for (size_t i = 0; i < options->targets.count; i++)
        free(options->targets.items[i].name);
    free(options->targets.items);
}
