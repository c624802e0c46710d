/* mpidbg: asks one target at a time, and lets it go before anything is printed. */
#include "answers/escape.h"
#include "answers/print_answer.h"
#include "options.h"
#include "rank_groups.h"
#include "saved.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Returns NULL on failure. */
static mpid_process_handle_t *open_target(const struct target *target, bool no_stop,
                                          struct answer *answer)
{
    mpid_process_handle_t *process = NULL;
    if (target->kind == TARGET_CORE)
        answer_fails(answer, mpid_process_open_core(target->name, &process));
    else if (!no_stop)
        answer_fails(answer, mpid_process_attach(target->pid, &process));
    else if (!answer_fails(answer, mpid_process_open_running(target->pid, &process)))
        fprintf(answer->notes,
                "read process %d without stopping it; whatever it was changing may be wrong\n",
                target->pid);
    return process;
}

/* `target` is NULL where there is no doubt which one the notes are about. */
static void print_notes(const struct answer *answer, const char *target)
{
    fflush(stdout);
    for (const char *line = answer->note_text, *end; (end = strchr(line, '\n')); line = end + 1) {
        fputs("mpidbg: ", stderr);
        if (target) {
            print_for_terminal(stderr, target);
            fputs(": ", stderr);
        }
        fwrite(line, 1, (size_t)(end + 1 - line), stderr);
    }
}

/* Returns the target's world rank if others are asked too, or else -1. */
static int ask_target(const struct options *options, const struct target *target,
                      struct answer *answer)
{
    answer_start(answer);
    mpid_process_handle_t *process = open_target(target, options->no_stop, answer);
    int rank = process && options->question.is_for_all ? world_rank(process) : -1;
    if (process)
        ask(process, &options->question, answer);
    mpid_process_free(process);
    answer_finish(answer);
    return rank;
}

static bool ask_one_target(const struct options *options)
{
    struct answer answer;
    ask_target(options, &options->targets.items[0], &answer);
    print_answer(stdout, &options->question, &answer);
    fputs(options->question.json && answer.is_given ? "\n" : "", stdout);
    print_notes(&answer, NULL);
    answer_free(&answer);
    return !answer.has_failed;
}

/* Returns whether all could be read. One that can't doesn't keep the others from being shown. */
static bool ask_each_target(const struct options *options)
{
    struct rank_groups *groups = rank_groups_new(&options->question);
    bool is_complete = true;
    for (size_t i = 0; i < options->targets.count; i++) {
        const struct target *target = &options->targets.items[i];
        struct answer *answer = checked(malloc(sizeof *answer));
        int rank = ask_target(options, target, answer);
        print_notes(answer, target->name);
        is_complete &= !answer->has_failed;
        rank_groups_add(groups, target->name, rank, answer);
    }
    rank_groups_print(groups, stdout);
    rank_groups_free(groups);
    return is_complete;
}

static struct side read_side(const struct options *options, size_t role, struct answer *answer)
{
    const struct target *target = &options->targets.items[role < options->targets.count ? role : 0];
    struct side side = {.count = options->counts[role], .target = target->name, .rank = -1};
    if (target->kind == TARGET_SAVED) {
        side_read_saved(&side, target->name, options->types[role], answer);
        return side;
    }
    mpid_process_handle_t *process = open_target(target, options->no_stop, answer);
    if (process) {
        side_read(&side, process, options->types[role], answer);
        side.rank = world_rank(process);
    }
    mpid_process_free(process);
    return side;
}

static bool match(const struct options *options)
{
    struct answer answer;
    answer_start(&answer);
    struct side sides[SIDE_COUNT] = {read_side(options, SEND, &answer)};
    if (!answer.has_failed)
        sides[RECEIVE] = read_side(options, RECEIVE, &answer);
    bool fits = print_match(stdout, sides, options->question.json, &answer);
    answer_finish(&answer);
    fputs(options->question.json && !answer.has_failed ? "\n" : "", stdout);
    print_notes(&answer, NULL);
    answer_free(&answer);
    side_free(&sides[SEND]);
    side_free(&sides[RECEIVE]);
    return fits;
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    bool is_good = options.is_match              ? match(&options)
                   : options.question.is_for_all ? ask_each_target(&options)
                                                 : ask_one_target(&options);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "mpidbg: can't write the output: %s\n", strerror(errno));
        is_good = false;
    }
    options_free(&options);
    return is_good ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
