#include "print_why.h"

#include "answers/escape.h"

enum { MAX_CYCLE_SHOWN = 6 };

void list_reasons(const struct diagnosis *diagnosis, const char *reasons[MAX_REASONS])
{
    static const char *const doubts[DOUBT_COUNT] = {
        [DOUBT_UNWATCHED] = "the ranks weren't watched while they ran, and a healthy exchange can "
                            "look like this for a moment",
        [DOUBT_UNCOUNTED] = "the kernel gave no breakpoint to count returns with, so a healthy "
                            "loop may look like this; kernel.perf_event_paranoid must be 2 or less",
        [DOUBT_STARVED] = "a rank got almost no processor time, or waits for a disk",
        [DOUBT_POLLING] = "a rank polls, so it may give up or do other work",
        [DOUBT_THREAD] = "a rank has another thread, which may yet call MPI",
        [DOUBT_TRANSFER] = "a large message may still be in flight",
        [DOUBT_COLLECTIVE] = "a collective may still be at work, and a rank outside it may have "
                             "left it already",
        [DOUBT_ARGUMENTS] = "what a call waits for can't be read"};
    if (diagnosis->verdict == VERDICT_PROBABLE_DEADLOCK) {
        for (enum doubt doubt = DOUBT_NONE + 1; doubt < DOUBT_COUNT; doubt++)
            if (diagnosis->has_doubt[doubt])
                *reasons++ = doubts[doubt];
        if (diagnosis->is_watched && diagnosis->watched_ms == 0)
            *reasons++ = "the ranks were watched at different times, or their clocks differ";
        if (diagnosis->not_read.count > 0)
            *reasons++ = "not all ranks were read";
    }
    if (diagnosis->is_uncertain)
        *reasons++ = "the MPI doesn't show which ranks these calls wait for, so it may be others";
    *reasons = NULL;
}

static void print_cycle(FILE *out, const rank_array *cycle)
{
    bool is_long = cycle->count > MAX_CYCLE_SHOWN;
    for (size_t i = 0; i < (is_long ? MAX_CYCLE_SHOWN / 2 : cycle->count); i++)
        fprintf(out, "rank %d → ", cycle->items[i]);
    if (is_long)
        fprintf(out, "… → rank %d → ", cycle->items[cycle->count - 1]);
    fprintf(out, "rank %d", cycle->items[0]);
    if (is_long)
        fprintf(out, " (%zu ranks)", cycle->count);
    fputc('.', out);
}

static void print_holding_up(FILE *out, const struct diagnosis *diagnosis)
{
    static const struct {
        enum rank_state state;
        const char *one, *several;
    } kinds[] = {
        {RANK_GONE, "has ended", "have ended"},
        {RANK_STOPPED, "is stopped by a signal", "are stopped by a signal"},
        {RANK_OUTSIDE, "is outside MPI", "are outside MPI"},
        {RANK_IN_MPI, "has a thread at work outside MPI", "have threads at work outside MPI"}};
    const char *before = diagnosis->is_uncertain ? "Perhaps waiting for " : "Waiting for ";
    for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++) {
        rank_array ranks = {0};
        for (size_t i = 0; i < diagnosis->holding_up.count; i++)
            if (diagnosis->waits.states[diagnosis->holding_up.items[i]] == kinds[k].state)
                APPEND(&ranks, diagnosis->holding_up.items[i]);
        if (ranks.count == 0)
            continue;
        fputs(before, out);
        print_rank_phrase(out, &ranks);
        fprintf(out, ", which %s", ranks.count == 1 ? kinds[k].one : kinds[k].several);
        before = ", and for ";
        free(ranks.items);
    }
    fputc('.', out);
}

static void print_aborting(FILE *out, const struct diagnosis *diagnosis)
{
    const rank_array *ranks = &diagnosis->aborting;
    const struct thread *thread = diagnosis->waits.job->ranks[ranks->items[0]]->threads.items;
    while (!thread->call.is_aborting)
        thread++;
    fprintf(out, "Aborting: rank %d ", ranks->items[0]);
    fputs(strcmp(thread->call.name, "MPI_Abort") == 0 ? "has called " : "has had an error in ",
          out);
    print_for_terminal(out, thread->call.name);
    if (ranks->count > 1)
        fprintf(out, ", and %zu more %s aborting too", ranks->count - 1,
                ranks->count == 2 ? "is" : "are");
    fputs(". The job's output should say why.", out);
}

static bool has_rank_in_mpi(const struct waits *waits)
{
    for (int i = 0; i < waits->job->size; i++)
        if (waits->states[i] == RANK_IN_MPI)
            return true;
    return false;
}

static bool is_suspended(const struct job *job)
{
    for (int i = 0; i < job->size; i++)
        if (!job->ranks[i] || !is_stopped(job->ranks[i]))
            return false;
    return job->size > 0;
}

static const char *without_deadlock(const struct diagnosis *diagnosis)
{
    bool is_in_mpi = has_rank_in_mpi(&diagnosis->waits);
    if (diagnosis->has_progress)
        return "Progressing: MPI calls are returning.";
    if (diagnosis->verdict == VERDICT_PROGRESSING && !is_in_mpi)
        return "Progressing: no rank waits in MPI, and the program is computing.";
    if (diagnosis->verdict == VERDICT_PROGRESSING)
        return "No deadlock: a long transfer, collective or computation may be under way.";
    if (diagnosis->not_read.count > 0)
        return "Unknown: the ranks that were read show no deadlock.";
    return is_in_mpi ? "Unknown: no rank is known to wait for one that can't go on."
                     : "Unknown: no rank is in an MPI call.";
}

void print_summary(FILE *out, const struct diagnosis *diagnosis)
{
    if (diagnosis->cycle.count == 0 && diagnosis->aborting.count > 0) {
        print_aborting(out, diagnosis);
        return;
    }
    if (diagnosis->cycle.count > 0) {
        fputs(diagnosis->verdict == VERDICT_DEADLOCK ? "Deadlock: " : "Probable deadlock: ", out);
        print_cycle(out, &diagnosis->cycle);
    } else if (diagnosis->verdict == VERDICT_WAITING) {
        print_holding_up(out, diagnosis);
    } else {
        fputs(without_deadlock(diagnosis), out);
    }
    if (is_suspended(diagnosis->waits.job)) {
        fputs(" All ranks are stopped by a signal.", out);
        return;
    }
    bool is_counted = true, is_polling = false;
    for (size_t i = 0; i < diagnosis->waits.graph.nodes.count; i++) {
        enum doubt doubt = diagnosis->waits.graph.nodes.items[i].doubt;
        is_counted &= doubt != DOUBT_UNCOUNTED;
        is_polling |= doubt == DOUBT_POLLING;
    }
    if (diagnosis->watched_ms == 0 || !is_counted || !has_rank_in_mpi(&diagnosis->waits) ||
        (diagnosis->verdict == VERDICT_PROGRESSING && diagnosis->has_progress))
        return;
    fprintf(out, " %s in %g s%s.",
            diagnosis->has_progress ? "Some ranks made no progress"
            : is_polling            ? "No request completed"
                                    : "No call returned",
            (double)diagnosis->watched_ms / 1000,
            diagnosis->has_progress ? ", while others did" : "");
}
