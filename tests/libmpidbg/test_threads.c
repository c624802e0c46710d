/* Threads and stacks of a process with no MPI, and the callbacks of both versions. */
#include "targets.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile uint64_t sink;

/* It spends most of its time in the vDSO, which has no file. */
static __attribute__((noinline)) void watch_the_clock(int ready)
{
    close(ready);
    for (;;)
        sink += now_ns(CLOCK_MONOTONIC);
}

static pid_t start_child(void)
{
    int ends[2];
    char byte;
    assert_int_equal(pipe(ends), 0);
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        watch_the_clock(ends[1]);
    }
    close(ends[1]);
    assert_int_equal(read(ends[0], &byte, 1), 0);
    close(ends[0]);
    return pid;
}

static void end_child(pid_t pid)
{
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

static void assert_watches_the_clock(mpid_process_handle_t *process, pid_t pid)
{
    mpid_frame_t *frames;
    mpid_call_t *call;
    int64_t *threads, count, at = 0;
    enum mpid_stack_info_bitmap_t flags;
    assert_success(mpid_thread_list(process, &threads, &count));
    assert_int_equal(threads[0], pid);
    assert_success(mpid_thread_query_stack(process, pid, &frames, &count, &flags));
    assert_int_equal(flags, 0);
    while (at < count && !(frames[at].function && strstr(frames[at].function, "watch_the_clock")))
        at++;
    assert_true(at < count);
    assert_contains(frames[at].module, "test_mpidbg_threads");
    assert_success(mpid_thread_query_call(process, pid, &call));
    assert_null(call);
    mpid_free(frames);
    mpid_free(threads);
}

TEST(a_stack_is_whole_wherever_the_thread_is_stopped)
{
    pid_t pid = start_child();
    for (int look = 0; look < 10; look++) {
        mpid_process_handle_t *process = attach_to(pid);
        assert_watches_the_clock(process, pid);
        assert_success(mpid_process_drop_caches(process));
        assert_watches_the_clock(process, pid);
        mpid_process_free(process);
        sleep_ms(1);
    }
    end_child(pid);
}

TEST(what_is_not_there_is_named)
{
    pid_t pid = start_child();
    mpid_address_t address = 0;
    mpid_process_handle_t *process = attach_to(pid);
    assert_outcome(mpid_thread_query_call(process, -5, NULL), MPID_ERR_NOT_FOUND, "no thread -5");
    assert_outcome(mpid_process_find_mpi_function(process, "PMPI_Test", NULL), MPID_ERR_NOT_FOUND,
                   "no function PMPI_Test");
    /* An MPI may be linked into the program, so the program's functions are found too. */
    assert_success(mpid_process_find_mpi_function(process, "attach_to", &address));
    assert_int_equal(address, (uintptr_t)attach_to);
    mpid_process_free(process);
    assert_success(mpid_process_open_running(pid, &process));
    assert_outcome(mpid_thread_list(process, NULL, NULL), MPID_ERR_UNAVAILABLE, "while it runs");
    mpid_process_free(process);
    end_child(pid);
}

static int read_nothing(void *context, mpid_address_t address, void *buffer, size_t length)
{
    (void)context, (void)address, (void)buffer, (void)length;
    return -1;
}

static int list_one_range(void *context, mpid_range_visitor_t *visit, void *data)
{
    (void)context;
    visit(data, "/no/such/program", 0x1000, 0x2000);
    return 0;
}

static int list_one_thread(void *context, mpid_thread_visitor_t *visit, void *data)
{
    (void)context;
    visit(data, 7, &(mpid_registers_t){.pc = 0x1234});
    return 0;
}

static const mpid_callbacks_t with_threads = {MPID_CALLBACKS_VERSION_THREADS,
                                              read_nothing,
                                              NULL,
                                              list_one_range,
                                              list_one_thread,
                                              list_one_range};

TEST(callbacks_of_the_first_version_are_read_only_to_their_end)
{
    size_t page = (size_t)getpagesize(), size = offsetof(mpid_callbacks_t, list_threads);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
    mpid_callbacks_t old = with_threads;
    old.version = MPID_CALLBACKS_VERSION;
    mpid_process_handle_t *process;
    assert_success(mpid_process_create(memcpy(pages + page - size, &old, size), NULL, &process));
    assert_outcome(mpid_thread_list(process, NULL, NULL), MPID_ERR_UNAVAILABLE, "list no threads");
    mpid_process_free(process);
}

TEST(a_thread_whose_file_is_missing_is_not_said_to_be_outside_mpi)
{
    mpid_process_handle_t *process;
    mpid_frame_t *frames;
    int64_t count;
    enum mpid_stack_info_bitmap_t flags;
    assert_success(mpid_process_create(&with_threads, NULL, &process));
    assert_success(mpid_thread_query_stack(process, 7, &frames, &count, &flags));
    assert_true(count == 1 && frames->offset == 0x234 && flags == MPID_STACK_INFO_TRUNCATED);
    assert_outcome(mpid_thread_query_call(process, 7, NULL), MPID_ERR_UNAVAILABLE,
                   "past /no/such/program");
    mpid_free(frames);
    mpid_process_free(process);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stack_is_whole_wherever_the_thread_is_stopped),
        cmocka_unit_test(what_is_not_there_is_named),
        cmocka_unit_test(callbacks_of_the_first_version_are_read_only_to_their_end),
        cmocka_unit_test(a_thread_whose_file_is_missing_is_not_said_to_be_outside_mpi),
    };
    return RUN_TESTS(tests, argc, argv);
}
