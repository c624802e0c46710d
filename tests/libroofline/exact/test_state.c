/* The program must not notice that it is counted. */
#include "counting.h"
#include "random.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fenv.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Registers */

enum { PROGRAMS_FLAGS = 0xcd5, VECTOR_COMPONENTS = 0xe7, XSAVE_BYTES = 2688 };

static struct machine {
    uint64_t registers[15], flags, red_zone[16];
    alignas(64) uint8_t vectors[XSAVE_BYTES];
} before, natively, counted;

void run_gauntlet(const struct machine *loaded, struct machine *stored);

static void fill_randomly(void *data, size_t size, uint64_t *seed)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)data)[i] = (uint8_t)random_bits(seed);
}

static void make_up_machine(uint64_t *seed)
{
    enum { XMM_OFFSET = 160, XMM_BYTES = 256, HEADER_OFFSET = 512, UPPER_OFFSET = 576 };
    uint32_t enabled, unused;
    __asm__("xgetbv" : "=a"(enabled), "=d"(unused) : "c"(0));
    __asm__("fxsave64 %0" : "=m"(before.vectors));
    fill_randomly(&before, offsetof(struct machine, vectors), seed);
    before.flags &= PROGRAMS_FLAGS;
    fill_randomly(before.vectors + XMM_OFFSET, XMM_BYTES, seed);
    fill_randomly(before.vectors + UPPER_OFFSET, XSAVE_BYTES - UPPER_OFFSET, seed);
    before.vectors[HEADER_OFFSET] = (uint8_t)(enabled & VECTOR_COMPONENTS);
}

static void run_counted(void)
{
    run_gauntlet(&before, &counted);
}

TEST(registers_flags_and_the_red_zone_stay_as_they_were)
{
    uint64_t seed = 1;
    for (int round = 0; round < 50; round++) {
        make_up_machine(&seed);
        run_gauntlet(&before, &natively);
        assert_exact(count(run_counted), 0);
        assert_memory_equal(counted.registers, before.registers, sizeof before.registers);
        assert_int_equal(counted.flags & PROGRAMS_FLAGS, before.flags);
        assert_memory_equal(counted.red_zone, before.red_zone, sizeof before.red_zone);
        assert_memory_equal(counted.vectors, natively.vectors, sizeof natively.vectors);
    }
}

TEST(errno_and_the_floating_point_environment_stay_as_they_were)
{
    init_exact();
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(FE_UPWARD);
    feenableexcept(FE_ALL_EXCEPT);
    errno = EDOM;
    void *sample = roofline_sampling_start(0, 0, 0);
    do_flops(3);
    int inside = errno;
    close(-1);
    roofline_sampling_stop(sample, "");
    assert_int_equal(errno, EBADF);
    assert_int_equal(inside, EDOM);
    assert_int_equal(fegetround(), FE_UPWARD);
    assert_int_equal(fedisableexcept(FE_ALL_EXCEPT), FE_ALL_EXCEPT);
    assert_int_equal(fetestexcept(FE_ALL_EXCEPT), 0);
    assert_exact(*finish_with_rows(1), 3);
}

/* The stack */

static void *frames[64];
static int frame_count;

NOT_INLINED static void trace_back(void)
{
    frame_count = backtrace(frames, COUNT_OF(frames));
    __asm__ volatile("");
}

TEST(a_backtrace_has_the_programs_own_addresses)
{
    void *native_frames[COUNT_OF(frames)];
    for (volatile int is_counted = 0; is_counted <= 1; is_counted++) {
        memcpy(native_frames, frames, sizeof frames);
        setenv("ROOFLINE_COUNTERS", is_counted ? "exact" : "manual", 1);
        roofline_sampling_init(TABLE, 0, ROOFLINE_MACHINE);
        void *sample = roofline_sampling_start(0, 0, 0);
        trace_back();
        roofline_sampling_stop(sample, "");
        assert_string_equal(finish_with_rows(1)->type, is_counted ? "EXACT" : "APP");
    }
    assert_true(frame_count > 3);
    assert_memory_equal(frames, native_frames, sizeof frames);
}

static jmp_buf landing;

NOT_INLINED static void jump_from_depth(int depth)
{
    do_flops(1);
    if (depth == 0)
        longjmp(landing, 1);
    if (depth > 0)
        jump_from_depth(depth - 1);
    do_flops(1000);
}

static void jump_about(void)
{
    for (volatile int i = 0; i < 10; i++)
        if (setjmp(landing) == 0)
            jump_from_depth(4);
    do_flops(7);
}

TEST(counting_goes_on_after_a_longjmp)
{
    assert_exact(count(jump_about), 57);
}

static size_t stack_used;

/* Paints the stack below it, and then translates, looks up, and makes system calls. */
static void measure_stack(void)
{
    enum { PAINTED = 8192, PAINT = 0xa5 };
    volatile uint8_t *top;
    __asm__ volatile("mov %%rsp, %0" : "=r"(top));
    for (int depth = 1; depth <= PAINTED; depth++)
        top[-depth] = PAINT;
    __asm__ volatile("lea 1f(%%rip), %%rax\n jmp *%%rax\n"
                     "1: mov %0, %%eax\n syscall\n"
                     "mov %1, %%eax\n mov $4096, %%edi\n xor %%esi, %%esi\n syscall"
                     :
                     : "i"(SYS_getppid), "i"(SYS_munmap)
                     : "rax", "rcx", "rsi", "rdi", "r11", "cc", "memory");
    size_t depth = PAINTED;
    while (depth > 0 && top[-(ptrdiff_t)depth] == PAINT)
        depth--;
    stack_used = depth;
}

/* Its frames are largest when it is built without optimisation. */
TEST(the_translator_needs_little_of_the_programs_stack)
{
    assert_exact(count(measure_stack), 0);
    assert_in_range(stack_used, 128, 2048);
}

/* Threads */

static atomic_int cleanups, threads_waiting;

static void clean_up(void *unused)
{
    (void)unused;
    cleanups++;
}

static void *end_inside_region(void *is_cancelled)
{
    pthread_cleanup_push(clean_up, NULL);
    roofline_sampling_start(0, 0, 0);
    threads_waiting++;
    while (is_cancelled)
        pause();
    pthread_exit(&cleanups);
    pthread_cleanup_pop(0);
}

static void few_flops(void)
{
    do_flops(5);
}

TEST(a_thread_may_exit_or_be_cancelled_inside_a_region)
{
    init_exact();
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        void *result, *is_cancelled = i % 2 ? &thread : NULL;
        assert_int_equal(pthread_create(&thread, NULL, end_inside_region, is_cancelled), 0);
        while (threads_waiting <= i)
            sleep_ms(1);
        sleep_ms(i % 4);
        if (is_cancelled)
            pthread_cancel(thread);
        assert_int_equal(pthread_join(thread, &result), 0);
        assert_ptr_equal(result, is_cancelled ? PTHREAD_CANCELED : &cleanups); // NOLINT
    }
    assert_int_equal(cleanups, 20);
    finish_with_rows(0);
    assert_int_equal(times_said("a thread ended with a region still open"), 1);
    struct row row = count(few_flops);
    assert_string_equal(row.type, "EXACT");
    assert_int_equal(row.flops, 5);
}

static int by_text(const void *first, const void *second)
{
    return strcmp(first, second);
}

/* All meet the same new code at once. */
static void *count_own_regions(void *number)
{
    for (int i = 0; i < 50; i++) {
        char words[20][16];
        void *sample = roofline_sampling_start(0, 0, 0);
        for (int word = 0; word < 20; word++)
            snprintf(words[word], sizeof *words, "%x", word * i * 7919);
        qsort(words, 20, sizeof *words, by_text);
        do_flops(1000 + *(unsigned long *)number);
        roofline_sampling_stop(sample, "thread");
    }
    return NULL;
}

TEST(threads_are_counted_apart)
{
    pthread_t threads[8];
    unsigned long numbers[COUNT_OF(threads)];
    init_exact();
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        numbers[i] = i;
        assert_int_equal(pthread_create(&threads[i], NULL, count_own_regions, &numbers[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    struct row *rows = finish_with_rows(400);
    int seen[COUNT_OF(threads)] = {0};
    for (int i = 0; i < 400; i++) {
        assert_in_range(rows[i].flops, 1000, 1007);
        assert_exact(rows[i], rows[i].flops);
        assert_true(++seen[rows[i].flops - 1000] <= 50);
    }
}

/* Processes */

static void count_in_child(void)
{
    assert_false(runs_from_cache());
    void *sample = roofline_sampling_start(0, 0, 0);
    do_flops(222);
    roofline_sampling_stop(sample, "child");
}

TEST(a_forked_child_leaves_the_cache_and_counts_in_its_own)
{
    init_exact();
    void *sample = roofline_sampling_start(0, 0, 0);
    do_flops(100);
    assert_int_equal(run_in_child(count_in_child), 0);
    do_flops(11);
    roofline_sampling_stop(sample, "parent");
    struct row *rows = finish_with_rows(2);
    assert_exact(rows[0], 222);
    assert_exact(rows[1], 111);
}

static void start_programs(void)
{
    assert_int_equal(WEXITSTATUS(system("exit 3")), 3); // NOLINT(cert-env33-c)
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0)
        _exit(4);
    int status = 0;
    waitpid(child, &status, 0);
    assert_int_equal(WEXITSTATUS(status), 4);
    do_flops(9);
}

TEST(children_that_share_memory_do_no_harm)
{
    assert_exact(count(start_programs), 9);
    assert_exact(count_forced(start_programs), 9);
}

TEST(a_child_that_is_forked_behind_libcs_back_does_not_write_to_the_cache)
{
    assert_exact(count(few_flops), 5);
    pid_t child = (pid_t)syscall(SYS_fork);
    if (child == 0)
        _exit(strcmp(count(jump_about).type, "PARTIAL"));
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_int_equal(times_said("forked without fork()"), 1);
    assert_int_equal(count(jump_about).flops, 57);
}

static atomic_int locks_taken;

/* As in a preloaded profiler, or a sanitizer. */
int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    static int (*next)(pthread_mutex_t *);
    if (!next)
        *(void **)&next = dlsym(RTLD_NEXT, "pthread_mutex_lock");
    locks_taken++;
    return next(mutex);
}

static int locks_in_region;

static void run_new_code(void)
{
    int at_first = locks_taken;
    few_flops();
    getppid();
    locks_in_region = locks_taken - at_first;
}

TEST(a_wrapper_of_libcs_locks_sees_no_call_from_inside_a_region)
{
    assert_exact(count(run_new_code), 5);
    assert_true(locks_taken > 0);
    assert_int_equal(locks_in_region, 0);
}

static void *count_when_alone(void *first_thread)
{
    pthread_join(*(pthread_t *)first_thread, NULL);
    sleep_ms(20);
    struct row row = count(few_flops);
    _exit(strcmp(row.type, "EXACT") != 0 || row.flops != 5);
}

static void end_first_thread(void)
{
    static pthread_t first, second;
    first = pthread_self();
    assert_int_equal(pthread_create(&second, NULL, count_when_alone, &first), 0);
    pthread_exit(NULL);
}

TEST(counting_works_after_the_first_thread_has_ended)
{
    assert_int_equal(run_in_child(end_first_thread), 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(registers_flags_and_the_red_zone_stay_as_they_were),
        cmocka_unit_test(errno_and_the_floating_point_environment_stay_as_they_were),
        cmocka_unit_test(a_backtrace_has_the_programs_own_addresses),
        cmocka_unit_test(counting_goes_on_after_a_longjmp),
        cmocka_unit_test(the_translator_needs_little_of_the_programs_stack),
        cmocka_unit_test(a_thread_may_exit_or_be_cancelled_inside_a_region),
        cmocka_unit_test(threads_are_counted_apart),
        cmocka_unit_test(a_forked_child_leaves_the_cache_and_counts_in_its_own),
        cmocka_unit_test(children_that_share_memory_do_no_harm),
        cmocka_unit_test(a_child_that_is_forked_behind_libcs_back_does_not_write_to_the_cache),
        cmocka_unit_test(a_wrapper_of_libcs_locks_sees_no_call_from_inside_a_region),
        cmocka_unit_test(counting_works_after_the_first_thread_has_ended),
    };
    return RUN_TESTS(tests, argc, argv);
}
