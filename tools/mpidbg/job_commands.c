/* The commands about a whole job. All ranks are read and let go before anything is printed. */
#include "commands.h"

#include "answers/string_stream.h"
#include "collect/slurm.h"
#include "collect/snapshot.h"
#include "read_job.h"
#include "state/print_requests.h"
#include "state/print_stacks.h"
#include "terminal.h"
#include "why/print_why.h"

/* The answer can't show by itself that it lacks arguments, or unmatched messages and their hints.
 */
static void say_what_is_unavailable(const struct job *job)
{
    const char *arguments = NULL, *messages = NULL;
    for (int i = 0; i < job->size; i++) {
        const struct rank *rank = job->ranks[i];
        if (!rank || rank->error || rank->threads.count == 0 || !is_in_mpi(leading_thread(rank)))
            continue;
        arguments = arguments ? arguments : rank->arguments_error;
        messages = messages ? messages : rank->messages_error;
    }
    if (arguments)
        complain("%s", arguments);
    if (messages)
        complain("unmatched messages may be missing: %s", messages);
}

static void why(const struct job *job, const struct options *options)
{
    struct diagnosis diagnosis;
    progress_step("analysing the waits", 0, 0);
    diagnose(&diagnosis, job);
    progress_clear();
    (options->dot             ? print_why_dot
     : options->question.json ? print_why_json
                              : print_why)(stdout, &diagnosis);
    diagnosis_free(&diagnosis);
    say_what_is_unavailable(job);
}

static void requests(const struct job *job, const struct options *options)
{
    struct request_listing listing = {
        .json = options->question.json, .internal = options->question.internal, .with_ranks = true};
    if (print_requests(stdout, job->ranks, job->size, listing) == 0 && !listing.json)
        complain("the ranks that were read show no pending requests or unexpected messages");
}

static bool snapshot(struct job *job, const char *folder)
{
    const char *problem = snapshots_save(job, folder);
    progress_clear();
    if (problem)
        complain("%s", problem);
    return !problem;
}

int run_job_command(const struct options *options)
{
    struct job job = {0};
    bool is_good = read_job(&job, options);
    progress_clear();
    if (is_good && options->command == COMMAND_WHY)
        why(&job, options);
    else if (is_good && options->command == COMMAND_STACKS)
        print_stacks(stdout, &job, options->question.json);
    else if (is_good && options->command == COMMAND_REQUESTS)
        requests(&job, options);
    else if (is_good)
        is_good = snapshot(&job, options->output);
    job_free(&job);
    return is_good ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}

int run_job_collector(const struct options *options)
{
    struct job job = {0};
    bool has_started = false;
    process_array ranks = find_ranks_of_slurm_job(options->collector_job);
    struct observation observation = observation_for(options);
    observation.next_cue = collector_cue;
    observation.data = &has_started;
    if (observe_processes(&job, &ranks, &observation)) {
        struct string_stream snapshots;
        string_stream_open(&snapshots);
        for (size_t i = 0; i < job.processes.count; i++)
            print_snapshot(snapshots.out, job.processes.items[i]);
        string_stream_close(&snapshots);
        collector_send(snapshots.text, snapshots.size);
        free(snapshots.text);
    } else {
        collector_give_up();
    }
    free(ranks.items);
    job_free(&job);
    return EXIT_SUCCESS;
}
