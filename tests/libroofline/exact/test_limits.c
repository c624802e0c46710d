/* Where counting has to stop, the program goes on, and the user is told why. */
#include "counting.h"

#include <asm/prctl.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static volatile int traps;

static void few_flops(void)
{
    do_flops(5);
}

static void note_trap(int number)
{
    (void)number;
    traps++;
}

static void meet_breakpoint(void)
{
    do_flops(3);
    __asm__ volatile("int3");
    do_flops(40);
}

TEST(an_instruction_that_cannot_be_copied_runs_in_place)
{
    signal(SIGTRAP, note_trap);
    init_exact();
    void *outer = roofline_sampling_start(0, 0, 0);
    meet_breakpoint();
    void *inner = roofline_sampling_start(0, 0, 0);
    few_flops();
    roofline_sampling_stop(inner, "inner");
    roofline_sampling_stop(outer, "outer");
    struct row *rows = finish_with_rows(2);
    assert_int_equal(traps, 1);
    assert_string_equal(rows[0].type, "EXACT");
    assert_partial(rows[1], "an instruction can't be counted");
    assert_int_equal(rows[1].flops, 8);
    assert_int_equal(times_said("test_roofline_exact_limits+0x"), 1);
}

static uint64_t own_segment = 77, found;

static void set_gs(void)
{
    syscall(SYS_arch_prctl, ARCH_SET_GS, &own_segment);
}

static void read_through_gs(void)
{
    __asm__ volatile("mov %%gs:0, %0" : "=r"(found));
}

TEST(a_program_may_use_gs_for_itself)
{
    assert_partial(count(set_gs), "uses the GS segment");
    assert_partial(count(read_through_gs), "uses the GS segment");
    assert_int_equal(found, 77);
}

enum { BLOCK_COUNT = 20000 };
static unsigned long blocks_run;

static void run_many_blocks(void)
{
    __asm__ volatile(".rept %c1\n inc %0\n jmp 1f\n 1:\n .endr"
                     : "+r"(blocks_run)
                     : "i"(BLOCK_COUNT)
                     : "cc");
}

static long status_kib(const char *key)
{
    const char *line = strstr(file_text("/proc/self/status"), key);
    assert_non_null(line);
    return strtol(line + strlen(key), NULL, 10);
}

static long cache_kib(void)
{
    return status_kib("RssShmem:");
}

TEST(a_full_cache_keeps_what_it_has)
{
    setenv("ROOFLINE_CACHE_MB", "1", 1);
    /* The path that a stop takes through the sampler depends on timing, and may be a new one. */
    setenv("ROOFLINE_WAITING", "off", 1);
    assert_exact(count(few_flops), 5);
    assert_exact(count(few_flops), 5);
    assert_partial(count(run_many_blocks), "raise ROOFLINE_CACHE_MB");
    assert_int_equal(blocks_run, BLOCK_COUNT);
    /* Part of the cache is code, each page of which is seen through both mappings. */
    assert_in_range(cache_kib(), 256, 2048);
    assert_string_equal(count(few_flops).type, "EXACT");
}

TEST(memory_grows_only_with_new_code)
{
    assert_exact(count(few_flops), 5);
    assert_in_range(cache_kib(), 1, 1024);
    assert_exact(count(run_many_blocks), 0);
    assert_exact(count(run_many_blocks), 0);
    long warm = cache_kib();
    for (int i = 0; i < 5; i++)
        assert_exact(count(run_many_blocks), 0);
    /* libc may still take a new path, and the cache grow by a step. A second copy would double it.
     */
    assert_in_range(cache_kib(), warm, warm + warm / 4);
}

/* More blocks than the cards can tell apart, with a flop in each. */
enum { MANY_MORE_BLOCKS = 140000 };

static void run_many_more_blocks(void)
{
    __asm__ volatile(".rept %c0\n addsd %%xmm15, %%xmm15\n jmp 1f\n 1:\n .endr"
                     :
                     : "i"(MANY_MORE_BLOCKS)
                     : "xmm15");
}

static void other_flops(void)
{
    do_flops(6);
}

TEST(old_and_new_code_are_counted_in_a_large_cache)
{
    assert_exact(count(few_flops), 5);
    assert_exact(count(run_many_more_blocks), MANY_MORE_BLOCKS);
    assert_exact(count(other_flops), 6);
    assert_exact(count(few_flops), 5);
}

TEST(a_bad_cache_size_is_reported)
{
    setenv("ROOFLINE_CACHE_MB", "2GB", 1);
    assert_string_equal(count(few_flops).type, "EXACT");
    assert_int_equal(times_said("ROOFLINE_CACHE_MB is \"2GB\", not a whole number from 1 to"), 1);
}

/* The kernel answers `action` when that argument of that call has all of `bits`. */
static void filter_call(unsigned number, unsigned argument, unsigned bits, unsigned action)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + 8UL * argument),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, bits),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, bits, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {COUNT_OF(steps), steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        skip_because("needs seccomp filters");
}

static void assert_falls_back(const char *reason)
{
    init_exact();
    sample_once(5, 6, "given");
    struct row *row = finish_with_rows(1);
    assert_string_equal(row->type, "APP");
    assert_int_equal(row->flops, 5);
    assert_int_equal(times_said(reason), 1);
}

TEST(no_memory_is_ever_both_writable_and_executable)
{
    filter_call(SYS_mmap, 2, PROT_WRITE | PROT_EXEC, SECCOMP_RET_KILL_PROCESS);
    filter_call(SYS_mprotect, 2, PROT_EXEC, SECCOMP_RET_KILL_PROCESS);
    assert_exact(count(run_many_blocks), 0);
    assert_contains(file_text("/proc/self/maps"), "roofline-code-cache");
    assert_null(strstr(file_text("/proc/self/maps"), " rwx"));
}

TEST(a_ban_on_executable_memory_means_the_callers_numbers)
{
    filter_call(SYS_mmap, 2, PROT_EXEC, SECCOMP_RET_ERRNO | EACCES);
    assert_falls_back("can't map executable memory for a code cache: Permission denied");
}

TEST(a_limit_on_file_size_means_the_callers_numbers)
{
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}), 0);
    assert_falls_back("lower ROOFLINE_CACHE_MB");
}

TEST(the_cache_shrinks_to_a_limit_on_file_size)
{
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){50 << 20, 50 << 20}), 0);
    assert_exact(count(run_many_blocks), 0);
}

static void answer_that_there_is_a_shadow_stack(int number, siginfo_t *info, void *machine_state)
{
    (void)number, (void)info;
    greg_t *registers = ((ucontext_t *)machine_state)->uc_mcontext.gregs;
    *(uint64_t *)registers[REG_RSI] = 1; // NOLINT(performance-no-int-to-ptr)
    registers[REG_RAX] = 0;
}

static void pretend_shadow_stack(void)
{
    enum { ASK_SHADOW_STACK_STATUS = 0x5005 };
    struct sigaction action = {.sa_sigaction = answer_that_there_is_a_shadow_stack,
                               .sa_flags = SA_SIGINFO};
    sigaction(SIGSYS, &action, NULL);
    filter_call(SYS_arch_prctl, 0, ASK_SHADOW_STACK_STATUS, SECCOMP_RET_TRAP);
}

TEST(a_shadow_stack_means_the_callers_numbers)
{
    pretend_shadow_stack();
    assert_falls_back("shadow stack");
}

TEST(a_shadow_stack_that_comes_later_means_partial_rows)
{
    assert_exact(count(few_flops), 5);
    pretend_shadow_stack();
    assert_partial(count(few_flops), "a thread has a shadow stack");
}

static long address_space_kib(void)
{
    return status_kib("VmSize:");
}

/* That is also all that mlockall() would make resident, or hold against its limit. */
TEST(address_space_is_taken_as_it_is_needed)
{
    skip_under_sanitizer("address", "its allocator takes address space of its own");
    init_manual(ROOFLINE_MACHINE);
    finish_with_rows(0);
    long before = address_space_kib();
    assert_exact(count(few_flops), 5);
    long at_first = address_space_kib();
    assert_in_range(at_first - before, 1, 8 * 1024);
    assert_exact(count(run_many_blocks), 0);
    assert_in_range(address_space_kib() - at_first, 1024, 24 * 1024);
}

TEST(a_limit_on_address_space_means_partial_rows)
{
    skip_under_sanitizer("address", "its allocator takes address space of its own");
    assert_exact(count(few_flops), 5);
    rlim_t limit = (rlim_t)(address_space_kib() + 2048) * 1024;
    init_exact();
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){limit, RLIM_INFINITY}), 0);
    void *sample = roofline_sampling_start(0, 0, 0);
    run_many_blocks();
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}), 0);
    roofline_sampling_stop(sample, "");
    assert_int_equal(blocks_run, BLOCK_COUNT);
    assert_partial(*finish_with_rows(1), "out of memory or address space");
    assert_string_equal(count(run_many_blocks).type, "EXACT");
}

static int lowest_free_descriptor(void)
{
    int fd = dup(STDERR_FILENO);
    close(fd);
    return fd;
}

TEST(the_cache_keeps_no_descriptor)
{
    int before = lowest_free_descriptor();
    assert_exact(count(run_many_blocks), 0);
    assert_int_equal(lowest_free_descriptor(), before);
}

TEST(mlockall_makes_little_of_the_cache_resident)
{
    skip_under_sanitizer("address", "it ignores mlockall");
    init_manual(ROOFLINE_MACHINE);
    finish_with_rows(0);
    if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0 || geteuid() != 0)
        skip_because("needs root, to lock memory without a limit");
    long before = status_kib("VmLck:");
    assert_exact(count(few_flops), 5);
    assert_in_range(status_kib("VmLck:") - before, 1024, 8 * 1024);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_instruction_that_cannot_be_copied_runs_in_place),
        cmocka_unit_test(a_program_may_use_gs_for_itself),
        cmocka_unit_test(a_full_cache_keeps_what_it_has),
        cmocka_unit_test(memory_grows_only_with_new_code),
        cmocka_unit_test(old_and_new_code_are_counted_in_a_large_cache),
        cmocka_unit_test(a_bad_cache_size_is_reported),
        cmocka_unit_test(no_memory_is_ever_both_writable_and_executable),
        cmocka_unit_test(a_ban_on_executable_memory_means_the_callers_numbers),
        cmocka_unit_test(a_limit_on_file_size_means_the_callers_numbers),
        cmocka_unit_test(the_cache_shrinks_to_a_limit_on_file_size),
        cmocka_unit_test(a_shadow_stack_means_the_callers_numbers),
        cmocka_unit_test(a_shadow_stack_that_comes_later_means_partial_rows),
        cmocka_unit_test(address_space_is_taken_as_it_is_needed),
        cmocka_unit_test(a_limit_on_address_space_means_partial_rows),
        cmocka_unit_test(the_cache_keeps_no_descriptor),
        cmocka_unit_test(mlockall_makes_little_of_the_cache_resident),
    };
    return RUN_TESTS(tests, argc, argv);
}
