#include "counting.h"

#include <execinfo.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { PAGE = 4096 };

typedef void handler(int number, siginfo_t *info, void *machine_state);

static void handle(int number, handler *function, int flags)
{
    struct sigaction action = {.sa_sigaction = function, .sa_flags = SA_SIGINFO | flags};
    assert_int_equal(sigaction(number, &action, NULL), 0);
}

static greg_t *registers_of(void *machine_state)
{
    return ((ucontext_t *)machine_state)->uc_mcontext.gregs;
}

/* Faults */

static _Alignas(PAGE) volatile uintptr_t guarded[PAGE / sizeof(uintptr_t)];
static sigjmp_buf landing;
static greg_t seen[8][NGREG];
static void *seen_addresses[COUNT_OF(seen)];
static size_t fault_count;

static void guard(int protection)
{
    assert_int_equal(mprotect((void *)guarded, PAGE, protection), 0);
}

static void note_fault(siginfo_t *info, void *machine_state)
{
    seen_addresses[fault_count] = info->si_addr;
    memcpy(seen[fault_count++], registers_of(machine_state), sizeof *seen);
}

static void mend(int number, siginfo_t *info, void *machine_state)
{
    (void)number;
    note_fault(info, machine_state);
    guard(PROT_READ | PROT_WRITE);
}

/* Each of these has a register spilled when it faults, if the cache is far from the program. */
#define FAULT_IN(instruction)                                                                      \
    guard(PROT_NONE);                                                                              \
    __asm__ volatile("mov $11, %%r11d\n mov $1, %%ecx\n mov $10, %%r10d\n"                         \
                     "lea -128(%%rsp), %%rsp\n"                                                    \
                     "addsd %%xmm15, %%xmm15\n" instruction "\n"                                   \
                     "lea 128(%%rsp), %%rsp"                                                       \
                     :                                                                             \
                     : "m"(guarded[0]), "d"(guarded)                                               \
                     : "rcx", "r10", "r11", "xmm15", "memory")

NOT_INLINED static void only_return(void)
{
    __asm__ volatile("");
}

static void fault_in_several_ways(void)
{
    fault_count = 0;
    guarded[0] = (uintptr_t)only_return;
    FAULT_IN("mov (%1), %%r10");
    FAULT_IN("mov %0, %%r10");
    FAULT_IN("call *%0");
    FAULT_IN("call *(%1)");
}

TEST(a_fault_handler_sees_the_original_address_and_registers)
{
    handle(SIGSEGV, mend, 0);
    fault_in_several_ways();
    greg_t natively[COUNT_OF(seen)][NGREG];
    memcpy(natively, seen, sizeof seen);
    assert_exact(count(fault_in_several_ways), 4);
    assert_int_equal(fault_count, 4);
    for (size_t i = 0; i < fault_count; i++) {
        assert_int_equal(seen[i][REG_RIP], natively[i][REG_RIP]);
        assert_int_equal(seen[i][REG_RCX], 1);
        assert_int_equal(seen[i][REG_R10], 10);
        assert_int_equal(seen[i][REG_R11], 11);
        assert_ptr_equal(seen_addresses[i], guarded);
    }
}

/* It faults in its 101st round, with its count in registers. */
static void loop_into_guarded(void)
{
    guard(PROT_NONE);
    __asm__ volatile("mov $8, %%r8d\n mov $9, %%r9d\n mov $-100, %%rax\n"
                     "jmp 1f\n"
                     "1: lea -8(%%rsp), %%rsi\n"
                     "test %%rax, %%rax\n"
                     "cmovz %0, %%rsi\n"
                     "addsd (%%rsi), %%xmm15\n"
                     "inc %%rax\n"
                     "cmp $50, %%rax\n"
                     "jne 1b"
                     :
                     : "d"(guarded)
                     : "rax", "rsi", "r8", "r9", "xmm15", "cc", "memory");
}

TEST(a_fault_in_a_loop_loses_no_count)
{
    handle(SIGSEGV, mend, 0);
    assert_exact(count(loop_into_guarded), 150);
    assert_int_equal(fault_count, 1);
    assert_int_equal(seen[0][REG_R8], 8);
    assert_int_equal(seen[0][REG_R9], 9);
}

static void jump_out(int number, siginfo_t *info, void *machine_state)
{
    (void)number;
    note_fault(info, machine_state);
    siglongjmp(landing, 1);
}

static void skip_instruction(int number, siginfo_t *info, void *machine_state)
{
    (void)number;
    note_fault(info, machine_state);
    registers_of(machine_state)[REG_RIP] += 2;
}

extern const char illegal_instruction[], bad_division[];

/* The handlers are set inside the region, and one runs on a stack of its own. */
NOT_INLINED static void fault_and_go_elsewhere(void)
{
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    handle(SIGILL, skip_instruction, SA_ONSTACK);
    handle(SIGFPE, jump_out, 0);
    handle(SIGSEGV, jump_out, 0);
    do_flops(1);
    __asm__ volatile("illegal_instruction: ud2");
    do_flops(10);
    if (sigsetjmp(landing, 1) == 0)
        __asm__ volatile("bad_division: div %0" : : "r"(0) : "rax", "rdx");
    do_flops(100);
}

TEST(counting_goes_on_wherever_a_fault_handler_leads)
{
    assert_exact(count(fault_and_go_elsewhere), 111);
    assert_int_equal(seen[0][REG_RIP], (uintptr_t)illegal_instruction);
    assert_ptr_equal(seen_addresses[0], illegal_instruction);
    assert_ptr_equal(seen_addresses[1], bad_division);
}

static void assert_handler_is(int number, handler *expected)
{
    struct sigaction action;
    assert_int_equal(sigaction(number, NULL, &action), 0);
    assert_ptr_equal(action.sa_sigaction, expected);
}

static void look_at_handlers(void)
{
    assert_handler_is(SIGSEGV, mend);
    handle(SIGBUS, jump_out, 0);
    assert_handler_is(SIGBUS, jump_out);
}

TEST(the_program_finds_its_own_handlers_during_a_region_and_after)
{
    handle(SIGSEGV, mend, 0);
    assert_exact(count(look_at_handlers), 0);
    look_at_handlers();
}

static void *frames[16];

static void trace_back_and_mend(int number, siginfo_t *info, void *machine_state)
{
    backtrace(frames, COUNT_OF(frames));
    mend(number, info, machine_state);
}

static void touch_guarded(void)
{
    guard(PROT_NONE);
    guarded[1] = 1;
}

TEST(a_backtrace_from_a_fault_handler_reaches_the_fault)
{
    handle(SIGSEGV, trace_back_and_mend, SA_RESETHAND);
    assert_exact(count(touch_guarded), 0);
    assert_non_null(memmem(frames, sizeof frames, &seen[0][REG_RIP], sizeof(greg_t)));
    assert_handler_is(SIGSEGV, NULL);
}

static void crash(void)
{
    signal(SIGSEGV, SIG_DFL);
    count(touch_guarded);
}

TEST(a_fault_with_no_handler_ends_the_program_as_usual)
{
    int status = run_in_child(crash);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

static void call_nowhere(void)
{
    void (*volatile nowhere)(void) = (void (*)(void))(void *)guarded;
    if (sigsetjmp(landing, 1) == 0)
        nowhere();
}

TEST(a_call_to_what_is_not_code_faults_there)
{
    handle(SIGSEGV, jump_out, 0);
    assert_partial(count(call_nowhere), "doesn't show readable code");
    assert_int_equal(seen[0][REG_RIP], (uintptr_t)guarded);
}

/* Other signals */

static atomic_int ticks;
static unsigned long rounds;

static void tick(int number, siginfo_t *info, void *machine_state)
{
    (void)number, (void)info, (void)machine_state;
    ticks++;
}

static void set_timer(long microseconds)
{
    setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

static int by_value(const void *first, const void *second)
{
    do_flops(1);
    rounds++;
    return *(const int *)first - *(const int *)second;
}

static void sort_under_fire(void)
{
    set_timer(100);
    while (ticks < 2000) {
        int values[100];
        for (int i = 0; i < 100; i++)
            values[i] = i * 37 % 100;
        qsort(values, 100, sizeof *values, by_value);
        for (int i = 0; i < 100; i++)
            assert_int_equal(values[i], i);
        getppid();
    }
    set_timer(0);
}

TEST(a_storm_of_signals_changes_neither_results_nor_counts)
{
    handle(SIGALRM, tick, SA_RESTART);
    struct row row = count(sort_under_fire);
    assert_exact(row, rounds);
}

/* Shaped like glibc's, whose handler for cancellation looks at where the thread is. */
long read_as_glibc_does(int fd, void *buffer, size_t size);
extern const char its_syscall[];
__asm__(".pushsection .text\n"
        "read_as_glibc_does: xor %eax, %eax\n"
        "its_syscall: syscall\n"
        "ret\n"
        ".popsection");

static int pipe_ends[2];

static void feed_once_it_waits(int number, siginfo_t *info, void *machine_state)
{
    (void)number, (void)info;
    bool is_waiting = registers_of(machine_state)[REG_RIP] == (greg_t)its_syscall;
    if (is_waiting || ++ticks == 500)
        assert_int_equal(write(pipe_ends[1], is_waiting ? "y" : "n", 1), 1);
}

static void wait_for_pipe(void)
{
    char was_seen_waiting = 0;
    set_timer(2000);
    assert_int_equal(read_as_glibc_does(pipe_ends[0], &was_seen_waiting, 1), 1);
    set_timer(0);
    assert_int_equal(was_seen_waiting, 'y');
}

TEST(a_thread_that_may_be_cancelled_waits_at_the_original_instruction)
{
    assert_int_equal(pipe(pipe_ends), 0);
    handle(SIGALRM, feed_once_it_waits, SA_RESTART);
    assert_exact(count(wait_for_pipe), 0);
}

static void wait_for_signal(void)
{
    do_flops(3);
    if (sigsetjmp(landing, 1) == 0)
        raise(SIGUSR1);
}

TEST(a_handler_that_jumps_out_of_the_cache_makes_the_row_partial)
{
    handle(SIGUSR1, jump_out, 0);
    struct row row = count(wait_for_signal);
    assert_partial(row, "a signal handler jumped");
    assert_int_equal(row.flops, 3);
    handle(SIGUSR1, tick, 0);
    assert_string_equal(count(wait_for_signal).type, "EXACT");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_handler_sees_the_original_address_and_registers),
        cmocka_unit_test(a_fault_in_a_loop_loses_no_count),
        cmocka_unit_test(counting_goes_on_wherever_a_fault_handler_leads),
        cmocka_unit_test(the_program_finds_its_own_handlers_during_a_region_and_after),
        cmocka_unit_test(a_backtrace_from_a_fault_handler_reaches_the_fault),
        cmocka_unit_test(a_fault_with_no_handler_ends_the_program_as_usual),
        cmocka_unit_test(a_call_to_what_is_not_code_faults_there),
        cmocka_unit_test(a_storm_of_signals_changes_neither_results_nor_counts),
        cmocka_unit_test(a_thread_that_may_be_cancelled_waits_at_the_original_instruction),
        cmocka_unit_test(a_handler_that_jumps_out_of_the_cache_makes_the_row_partial),
    };
    return RUN_TESTS(tests, argc, argv);
}
