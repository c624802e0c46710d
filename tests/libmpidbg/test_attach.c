/* Opening targets, and what that does to them. None of these has MPI. */
#include "targets.h"

#include <grp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, EXIT_STATUS = 7 };

static struct {
    atomic_long ticks[THREADS], signals, continues;
    atomic_bool is_ready, may_end;
} * shared;

static void await(const atomic_long *counter, long value)
{
    for (int waited_ms = 0; *counter < value; waited_ms++) {
        assert_true(waited_ms < 20000);
        sleep_ms(1);
    }
}

static void *tick(void *counter)
{
    for (; !shared->may_end; sleep_ms(1))
        ++*(atomic_long *)counter;
    _exit(EXIT_STATUS);
}

static void count_signal(int number)
{
    ++*(number == SIGCONT ? &shared->continues : &shared->signals);
}

/* A child whose threads tick. Its first thread runs `then` as well, if there is one. */
static pid_t start_target(void (*then)(void))
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t pid = fork();
    if (pid == 0) {
        pthread_t thread;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        signal(SIGRTMIN, count_signal);
        signal(SIGCONT, count_signal);
        for (int i = 1; i < THREADS; i++)
            pthread_create(&thread, NULL, tick, &shared->ticks[i]);
        if (then)
            then();
        shared->is_ready = true;
        tick(&shared->ticks[0]);
    }
    while (!shared->is_ready)
        sleep_ms(1);
    return pid;
}

static void assert_ticking(int first_thread)
{
    for (int i = first_thread; i < THREADS; i++)
        await(&shared->ticks[i], shared->ticks[i] + 2);
}

static void assert_still(void)
{
    long before[THREADS];
    for (int i = 0; i < THREADS; i++)
        before[i] = shared->ticks[i];
    sleep_ms(50);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(shared->ticks[i], before[i]);
}

static void assert_ends_normally(pid_t pid)
{
    int status;
    shared->may_end = true;
    assert_int_equal(waitpid(pid, &status, WUNTRACED), pid);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == EXIT_STATUS);
}

static void *free_process(void *process)
{
    mpid_process_free(process);
    return NULL;
}

TEST(every_thread_stops_until_any_thread_frees_the_process)
{
    pthread_t other;
    pid_t pid = start_target(NULL);
    mpid_process_handle_t *process = attach_to(pid);
    assert_still();
    pthread_create(&other, NULL, free_process, process);
    pthread_join(other, NULL);
    assert_ticking(0);
    assert_int_equal(shared->continues, 0);
    assert_ends_normally(pid);
}

/* Groups come before the thread count in /proc/N/status, and a directory's users have hundreds. */
TEST(a_process_in_many_groups_is_stopped_too)
{
    static gid_t groups[5000];
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        groups[i] = (gid_t)(10000 + i);
    if (setgroups(COUNT_OF(groups), groups) != 0)
        skip_because("only root can set a process's groups");
    pid_t pid = start_target(NULL);
    mpid_process_handle_t *process = attach_to(pid);
    assert_still();
    mpid_process_free(process);
    assert_ends_normally(pid);
}

static void *start_next_thread(void *unused)
{
    pthread_t next;
    shared->ticks[0]++;
    pthread_detach(pthread_self());
    pthread_create(&next, NULL, start_next_thread, NULL);
    return unused;
}

static void churn_threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, start_next_thread, NULL);
}

TEST(threads_that_come_and_go_are_stopped_too)
{
    pid_t pid = start_target(churn_threads);
    for (int i = 0; i < 20; i++) {
        mpid_process_handle_t *process = attach_to(pid);
        assert_still();
        mpid_process_free(process);
        sleep_ms(1);
    }
    assert_ends_normally(pid);
}

enum { SIGNALS = 3000 };

static void *send_signals(void *pid)
{
    for (int sent = 0; sent < SIGNALS; usleep(20))
        sent += sigqueue(*(pid_t *)pid, SIGRTMIN, (union sigval){0}) == 0;
    *(_Atomic pid_t *)pid = 0;
    return NULL;
}

TEST(no_signal_is_lost_or_doubled)
{
    pthread_t sender;
    pid_t pid = start_target(NULL);
    _Atomic pid_t while_sending = pid;
    pthread_create(&sender, NULL, send_signals, &while_sending);
    while (while_sending)
        mpid_process_free(attach_to(pid));
    pthread_join(sender, NULL);
    await(&shared->signals, SIGNALS);
    assert_ends_normally(pid);
    assert_int_equal(shared->signals, SIGNALS);
}

TEST(a_stopped_process_stays_stopped)
{
    pid_t pid = start_target(NULL);
    kill(pid, SIGSTOP);
    waitpid(pid, NULL, WUNTRACED);
    mpid_process_free(attach_to(pid));
    assert_still();
    kill(pid, SIGCONT);
    assert_ticking(0);
}

/* Until its child ends, the parent of a vfork can't be stopped. */
static void get_stuck(void)
{
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    if (vfork() == 0) {
        shared->is_ready = true;
        for (int waited_ms = 0; shared->signals == 0 && waited_ms < 30000; waited_ms++)
            sleep_ms(1);
        _exit(0);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
}

TEST(a_stuck_thread_is_named_and_left_unharmed)
{
    char words[64];
    pid_t pid = start_target(get_stuck);
    snprintf(words, sizeof words, "thread %d of process %d", pid, pid);
    assert_outcome(mpid_process_attach(pid, NULL), MPID_ERR_TIMEOUT, words);
    assert_ticking(1);
    assert_success(mpid_process_open_running(pid, NULL));
    shared->signals = 1;
    assert_ticking(0);
    assert_ends_normally(pid);
}

static void end_first_thread(void)
{
    shared->is_ready = true;
    pthread_exit(NULL);
}

TEST(a_process_whose_first_thread_has_ended_can_be_read)
{
    pid_t pid = start_target(end_first_thread);
    sleep_ms(50);
    mpid_process_handle_t *process = attach_to(pid);
    assert_outcome(mpid_type_list(process, NULL, NULL), MPID_ERR_NO_MPI, "no MPI library");
    mpid_process_free(process);
    assert_ends_normally(pid);
}

TEST(a_target_may_die_while_attached)
{
    int status;
    pid_t pid = start_target(NULL);
    mpid_process_handle_t *process = attach_to(pid);
    kill(pid, SIGKILL);
    sleep_ms(200);
    assert_outcome(mpid_type_list(process, NULL, NULL), MPID_ERR_READ, "has it ended?");
    assert_success(mpid_process_free(process));
    assert_outcome(mpid_process_attach(pid, NULL), MPID_ERR_NO_PROCESS, "has ended");
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_int_equal(WTERMSIG(status), SIGKILL);
    assert_outcome(mpid_process_attach(pid, NULL), MPID_ERR_NO_PROCESS, "no process");
    assert_outcome(mpid_process_attach(-1, NULL), MPID_ERR_NO_PROCESS, "no process");
    assert_outcome(mpid_process_attach(getpid(), NULL), MPID_ERR_BAD_ARGUMENT, "itself");
}

TEST(a_process_without_mpi_says_so)
{
    pid_t pid = start_target(NULL);
    mpid_process_handle_t *process = attach_to(pid);
    assert_outcome(mpid_type_query_by_name(process, "MPI_INT", NULL), MPID_ERR_NO_MPI,
                   "no MPI library");
    assert_outcome(mpid_process_attach(pid, NULL), MPID_ERR_DENIED, "already tracing it");
    mpid_process_free(process);
    assert_ends_normally(pid);
}

static pid_t guarded;

static void be_undumpable(void)
{
    prctl(PR_SET_DUMPABLE, 0);
}

static void attach_without_privilege(void)
{
    const char *words = geteuid() == 0 ? "is denied: it belongs to user 0" : "is denied: ";
    assert_true(geteuid() != 0 || setuid(65534) == 0);
    assert_outcome(mpid_process_attach(guarded, NULL), MPID_ERR_DENIED, words);
    assert_outcome(mpid_process_open_running(guarded, NULL), MPID_ERR_DENIED, words);
    _exit(0);
}

TEST(a_denied_attach_says_why)
{
    guarded = start_target(be_undumpable);
    assert_int_equal(run_in_child(attach_without_privilege), 0);
    assert_ends_normally(guarded);
}

TEST(a_file_that_is_no_core_says_what_it_is)
{
    static const char *const files[][2] = {
        {"missing", "No such file"},
        {"empty", "no ELF header"},
        {"text", "no ELF header"},
        {"packed", "compressed"},
        {"/proc/self/exe", "a program or a library"},
        {".", "a folder"},
        {"pipe", "a pipe"},
    };
    write_file("empty", "");
    write_file("text",
               "Program received signal SIGSEGV: Segmentation fault - invalid memory reference.\n");
    write_file("packed", "\x28\xb5\x2f\xfd");
    mkfifo("pipe", 0600);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_outcome(mpid_process_open_core(files[i][0], NULL), MPID_ERR_NOT_A_CORE, files[i][1]);
        assert_contains(mpid_last_error(), files[i][0]);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_thread_stops_until_any_thread_frees_the_process),
        cmocka_unit_test(a_process_in_many_groups_is_stopped_too),
        cmocka_unit_test(threads_that_come_and_go_are_stopped_too),
        cmocka_unit_test(no_signal_is_lost_or_doubled),
        cmocka_unit_test(a_stopped_process_stays_stopped),
        cmocka_unit_test(a_stuck_thread_is_named_and_left_unharmed),
        cmocka_unit_test(a_process_whose_first_thread_has_ended_can_be_read),
        cmocka_unit_test(a_target_may_die_while_attached),
        cmocka_unit_test(a_process_without_mpi_says_so),
        cmocka_unit_test(a_denied_attach_says_why),
        cmocka_unit_test(a_file_that_is_no_core_says_what_it_is),
    };
    return RUN_TESTS(tests, argc, argv);
}
