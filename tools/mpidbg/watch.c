/*
 * `mpidbg watch`. Now and then it puts counters on the ranks' calls. In a healthy job one of them
 * soon counts, and they are taken off again. Otherwise they stay for the whole of --after.
 */
#include "commands.h"

#include "clock.h"
#include "collect/spawn_command.h"
#include "read_job.h"
#include "terminal.h"
#include "why/print_why.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TRIES_PER_PERIOD = 10, POLL_MS = 100, GRACE_MS = 5000 };

struct watcher {
    const struct options *options;
    /* 0 for --slurm. It is our child unless it came from --job. */
    pid_t launcher;
    /* The Slurm job that may hold ranks on other nodes, or NULL. */
    const char *slurm_job;
    /* The signals that are passed on, and SIGCHLD. They are blocked. */
    sigset_t signals;
    bool has_reached, has_ended;
    /* A signal has come during this look, so ranks may be on their way out. */
    bool was_signalled;
    int status;
    /* What has been printed since the last progress. */
    bool has_printed;
    enum verdict printed;
};

static void check_launcher(struct watcher *watcher)
{
    int status;
    if (watcher->has_ended || watcher->launcher == 0)
        return;
    if (!watcher->options->launcher) {
        watcher->has_ended = !is_alive(watcher->launcher);
    } else if (waitpid(watcher->launcher, &status, WNOHANG) == watcher->launcher) {
        watcher->has_ended = true;
        watcher->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
}

/* Waits for up to `ms`. What a terminal sends has reached the launcher already. */
static void attend(struct watcher *watcher, int64_t ms)
{
    siginfo_t info;
    struct timespec timeout = {ms / 1000, ms % 1000 * (long)NS_PER_MS};
    int number = sigtimedwait(&watcher->signals, &info, &timeout);
    if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL && !watcher->has_ended)
        kill(watcher->launcher, number);
    watcher->was_signalled |= number > 0 && number != SIGCHLD;
    check_launcher(watcher);
}

static void pause_for(struct watcher *watcher, int64_t ms)
{
    uint64_t end = monotonic_ns() + (uint64_t)ms * NS_PER_MS;
    for (uint64_t now; !watcher->has_ended && (now = monotonic_ns()) < end;) {
        int64_t left = (int64_t)((end - now) / NS_PER_MS) + 1;
        attend(watcher, watcher->options->launcher || left < POLL_MS ? left : POLL_MS);
    }
}

static enum cue next_cue(void *data)
{
    struct watcher *watcher = data;
    attend(watcher, 0);
    return watcher->has_ended || watcher->was_signalled ? CUE_STOP : CUE_GO_ON;
}

/* Returns 0, or the status with which a shell would fail. */
static int start_launcher(struct watcher *watcher)
{
    static const int passed_on[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    const char *const *command = (const char *const *)watcher->options->launcher;
    for (size_t i = 0; i < sizeof passed_on / sizeof *passed_on; i++)
        sigaddset(&watcher->signals, passed_on[i]);
    /* An ignored SIGCHLD, which may be inherited, would lose the launcher's status. */
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &watcher->signals, NULL);
    int error = spawn_command(&watcher->launcher, command, NULL, -1);
    if (error)
        complain("can't run %s: %s", command[0], strerror(error));
    /* A reader that has gone must not end us, and with us the batch job. */
    signal(SIGPIPE, SIG_IGN);
    return !error ? 0 : error == ENOENT ? 127 : 126;
}

/* Returns false if the job has made progress, or there is none to look at. */
static bool observe(struct watcher *watcher, struct job *job)
{
    struct observation observation = observation_for(watcher->options);
    observation.next_cue = next_cue;
    observation.data = watcher;
    watcher->was_signalled = false;
    process_array ranks =
        watcher->launcher ? find_ranks_of_launcher(watcher->launcher) : (process_array){0};
    bool is_observed = false, has_failed = false;
    job->is_whole = is_whole_job(&ranks);
    if (!job->is_whole && watcher->slurm_job)
        is_observed =
            read_slurm_job(job, watcher->slurm_job, watcher->options, &observation, &has_failed);
    else if (ranks.count > 0)
        is_observed = observe_processes(job, &ranks, &observation);
    if (has_failed) {
        watcher->slurm_job = NULL;
        watcher->has_ended |= watcher->launcher == 0;
        /* A job that was reached before has ended, which is no error. */
        if (watcher->launcher == 0 && !watcher->has_reached)
            watcher->status = EXIT_BAD_INPUT;
    }
    watcher->has_reached |= !has_failed;
    free(ranks.items);
    return is_observed && job->processes.count > 0;
}

/* Says each verdict once. Returns whether the job is in a deadlock that is proved. */
static bool report(struct watcher *watcher, struct job *job)
{
    const struct options *options = watcher->options;
    struct diagnosis diagnosis = {0};
    bool is_read = watcher->has_printed ? !job_arrange(job) : finish_job(job, false);
    if (is_read)
        diagnose(&diagnosis, job);
    enum verdict verdict = diagnosis.verdict;
    bool is_stalled = !diagnosis.has_progress || diagnosis.cycle.count > 0;
    if (is_read && is_stalled && verdict != VERDICT_PROGRESSING &&
        !(watcher->has_printed && verdict == watcher->printed))
        (options->question.json ? print_why_json : print_why)(stdout, &diagnosis);
    fflush(stdout);
    watcher->has_printed = is_stalled;
    watcher->printed = verdict;
    diagnosis_free(&diagnosis);
    return verdict == VERDICT_DEADLOCK;
}

/* Returns how many got the signal. */
static size_t signal_each(const process_array *processes, int number)
{
    size_t count = 0;
    for (size_t i = 0; i < processes->count; i++)
        if (processes->items[i].pid != getpid() && is_alive(processes->items[i].pid))
            count += kill(processes->items[i].pid, number) == 0;
    return count;
}

static void cancel_slurm_job(const char *job_id)
{
    pid_t scancel;
    int error = spawn_command(&scancel, (const char *[]){"scancel", job_id, NULL}, NULL, -1);
    if (error)
        complain("can't run scancel: %s", strerror(error));
    else
        waitpid(scancel, NULL, 0);
}

/* The launcher may be a script that passes no signal on, so its descendants get one too. */
static void end_job(struct watcher *watcher)
{
    complain("ending the job, which is in a deadlock");
    if (watcher->launcher == 0) {
        cancel_slurm_job(watcher->slurm_job);
        return;
    }
    /* Orphans become our children, so that they can still be found. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t ancestor = watcher->options->launcher ? getpid() : watcher->launcher;
    /* Under --job the orphans are not ours, so the family is listed while it is whole. */
    process_array family = list_family(ancestor);
    signal_each(&family, SIGTERM);
    for (int ms = 0; ms < GRACE_MS && signal_each(&family, 0) > 0; ms += POLL_MS)
        usleep(POLL_MS * 1000);
    process_array latecomers = list_family(ancestor);
    signal_each(&family, SIGKILL);
    signal_each(&latecomers, SIGKILL);
    free(family.items);
    free(latecomers.items);
    while (wait(NULL) > 0)
        continue;
}

static int start(struct watcher *watcher)
{
    const struct target *target = watcher->options->targets.items;
    sigemptyset(&watcher->signals);
    if (watcher->options->launcher) {
        watcher->slurm_job = getenv("SLURM_JOB_ID");
        return start_launcher(watcher);
    }
    watcher->launcher = target->pid;
    watcher->slurm_job = target->kind == TARGET_SLURM ? target->name : NULL;
    if (target->kind == TARGET_SLURM || is_alive(target->pid))
        return 0;
    complain("there is no process %d", target->pid);
    return EXIT_BAD_INPUT;
}

int run_watch(const struct options *options)
{
    struct watcher watcher = {.options = options};
    int64_t pause_ms = options->interval_ms / TRIES_PER_PERIOD;
    int failure = start(&watcher);
    if (failure)
        return failure;
    for (;;) {
        pause_for(&watcher, pause_ms > POLL_MS ? pause_ms : POLL_MS);
        if (watcher.has_ended)
            return watcher.status;
        struct job job = {0};
        bool is_observed = observe(&watcher, &job);
        watcher.has_printed &= is_observed;
        bool is_deadlocked =
            is_observed && next_cue(&watcher) == CUE_GO_ON && report(&watcher, &job);
        job_free(&job);
        if (is_deadlocked && options->kill) {
            end_job(&watcher);
            return EXIT_BAD_INPUT;
        }
    }
}
