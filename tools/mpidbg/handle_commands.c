/* The commands about handles. They ask one target at a time, and let it go before they print. */
#include "commands.h"

#include "answers/escape.h"
#include "answers/print_answer.h"
#include "answers/string_stream.h"
#include "collect/slurm.h"
#include "rank_groups.h"
#include "read_job.h"
#include "saved.h"
#include "since.h"
#include "terminal.h"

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
    if (answer->note_text[0])
        progress_clear();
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

/* Returns the target's world rank if the answer needs it, or else -1. */
static int ask_target(const struct options *options, const struct target *target,
                      struct answer *answer)
{
    progress_step("reading ranks", (size_t)(target - options->targets.items),
                  options->targets.count);
    answer_start(answer);
    mpid_process_handle_t *process = open_target(target, options->no_stop, answer);
    int rank =
        process && (options->question.is_for_all || options->since || options->question.summary)
            ? world_rank(process)
            : -1;
    if (process)
        ask(process, &options->question, answer);
    mpid_process_free(process);
    if (answer->is_given && options->since)
        drop_listed(answer, options->since, rank);
    answer_finish(answer);
    return rank;
}

static bool ask_one_target(const struct options *options)
{
    struct answer answer;
    ask_target(options, &options->targets.items[0], &answer);
    progress_clear();
    print_answer(stdout, &options->question, &answer);
    fputs(options->question.json && answer.is_given ? "\n" : "", stdout);
    print_notes(&answer, NULL);
    answer_free(&answer);
    return !answer.has_failed;
}

/* Returns whether all could be read. One that can't doesn't keep the others from being shown. */
static bool ask_each_target(FILE *out, const struct options *options)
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
    progress_clear();
    rank_groups_print(groups, out);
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
    progress_step("reading the types", 0, 0);
    struct side sides[SIDE_COUNT] = {read_side(options, SEND, &answer)};
    if (!answer.has_failed)
        sides[RECEIVE] = read_side(options, RECEIVE, &answer);
    progress_clear();
    bool fits = print_match(stdout, sides, options->question.json, &answer);
    answer_finish(&answer);
    fputs(options->question.json && !answer.has_failed ? "\n" : "", stdout);
    print_notes(&answer, NULL);
    answer_free(&answer);
    side_free(&sides[SEND]);
    side_free(&sides[RECEIVE]);
    return fits;
}

static void add_ranks(target_array *targets, process_array ranks)
{
    for (size_t i = 0; i < ranks.count; i++) {
        struct target target = {TARGET_PID, NULL, ranks.items[i].pid};
        if (asprintf(&target.name, "%d", target.pid) < 0)
            checked(NULL);
        APPEND(targets, target);
    }
    free(ranks.items);
}

/* Puts the ranks of each launcher in its place. Returns false if one has none. */
static bool expand_jobs(const struct options *options, target_array *targets)
{
    if (options->collector_job) {
        add_ranks(targets, find_ranks_of_slurm_job(options->collector_job));
        return true;
    }
    for (size_t i = 0; i < options->targets.count; i++) {
        struct target target = options->targets.items[i];
        size_t known = targets->count;
        if (target.kind == TARGET_JOB)
            add_ranks(targets, find_job(target.pid));
        else
            APPEND(targets, (struct target){target.kind, checked(strdup(target.name)), target.pid});
        if (targets->count == known)
            return false;
    }
    return true;
}

static bool ask_for_gatherer(const struct options *options)
{
    struct string_stream output;
    bool is_complete = ask_each_target(string_stream_open(&output), options);
    string_stream_close(&output);
    collector_send(output.text, output.size);
    free(output.text);
    return is_complete;
}

/* Each node groups its own ranks. In JSON their lists, each on lines of its own, become one. */
static bool ask_each_node(const struct options *options)
{
    const char *job_id = options->targets.items[0].name;
    struct gathering gathering =
        slurm_gather(job_id, (const char *const *)options->arguments, &(struct observation){0});
    progress_clear();
    bool json = options->question.json, is_first = true;
    for (size_t i = 0; i < gathering.outputs.count; i++) {
        const struct text *output = &gathering.outputs.items[i];
        if (output->length <= strlen("[]\n"))
            continue;
        fputs(json ? (is_first ? "[" : ",") : (is_first ? "" : "\n"), stdout);
        fwrite(output->data + json, 1, output->length - (json ? strlen("[]\n") : 0), stdout);
        is_first = false;
    }
    fputs(json && !is_first ? "]\n" : "", stdout);
    if (!gathering.is_complete)
        complain("not all nodes of Slurm job %s have answered", job_id);
    gathering_free(&gathering);
    return gathering.is_complete && !gathering.has_failed;
}

static bool run_on_ranks(const struct options *options)
{
    if (options->collector_job)
        return ask_for_gatherer(options);
    if (options->targets.count == 0)
        return false;
    if (options->targets.items[0].kind == TARGET_SLURM)
        return ask_each_node(options);
    if (options->command == COMMAND_ASK)
        return options->question.is_for_all || options->question.summary
                   ? ask_each_target(stdout, options)
                   : ask_one_target(options);
    if (options->targets.count <= SIDE_COUNT)
        return match(options);
    complain("match takes one rank or two, and the job has more; name them with --pid");
    return false;
}

int run_handle_command(const struct options *options)
{
    struct options expanded = *options;
    expanded.targets = (target_array){0};
    bool is_good = expand_jobs(options, &expanded.targets) && run_on_ranks(&expanded);
    targets_free(&expanded.targets);
    return is_good ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
