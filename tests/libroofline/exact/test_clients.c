/* The translator as a client sees it. This program holds the translator itself. */
#include "harness.h"
#include "translator/client.h"
#include "translator/x86_64/spill.h"
#include "translator/x86_64/trace_builder.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>

/* Runs `rounds` rounds. Every fourth takes the branch, and every other calls `odd`. */
void workload(long rounds);
extern const char loop_top[], rare_branch[], indirect_call[], even[], odd[], workload_end[];
__asm__(".pushsection .text\n"
        "workload: xor %esi, %esi\n"
        "loop_top: test $3, %esi\n"
        "rare_branch: jz 1f\n"
        "addsd %xmm15, %xmm15\n"
        "1: lea even(%rip), %rax\n"
        "lea odd(%rip), %rdx\n"
        "test $1, %esi\n"
        "cmovnz %rdx, %rax\n"
        "indirect_call: call *%rax\n"
        "inc %rsi\n"
        "cmp %rdi, %rsi\n"
        "jne loop_top\n"
        "even: ret\n"
        "odd: ret\n"
        "workload_end:\n"
        ".popsection");

static void follow(void)
{
    struct reason why;
    if (!translator_follow_program(&why))
        fail_msg("%s", why.text);
}

/* With a `target`, only the runs that went there. */
static uint64_t runs_of(const void *instruction, const void *target)
{
    uint64_t runs = 0;
    for (size_t n = 0; n < translator_counter_count(); n++) {
        const struct counter *counter = translator_counter(n);
        if (counter->kind == COUNTER_ELEMENTS || (target && counter->target != (uintptr_t)target))
            continue;
        for (size_t i = counter->first; i < counter->end; i++)
            if (trace_address_of(counter->trace, i) == (uintptr_t)instruction)
                runs += translator_counter_total(n);
    }
    return runs;
}

static void assert_workload_ran(uint64_t rounds)
{
    assert_true(translator_pause());
    assert_int_equal(runs_of(loop_top, NULL), rounds);
    assert_int_equal(runs_of(rare_branch + 2, NULL), rounds / 4 * 3);
    assert_int_equal(runs_of(indirect_call, even), rounds / 2);
    assert_int_equal(runs_of(indirect_call, odd), rounds / 2);
    assert_null(translator_detach_reason());
}

static void *work_in_thread(void *unused)
{
    workload(4000);
    return unused;
}

TEST(counters_give_every_instruction_and_edge_of_every_thread)
{
    follow();
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work_in_thread, NULL), 0);
    workload(400);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_workload_ran(12400);
}

static void follow_in_child(void)
{
    follow();
    workload(40);
    assert_workload_ran(40);
}

TEST(a_forked_child_is_followed_from_zero)
{
    follow();
    workload(400);
    assert_int_equal(run_in_child(follow_in_child), 0);
    assert_workload_ran(400);
}

TEST(an_address_has_a_module_and_an_offset)
{
    follow();
    translator_pause();
    const struct module *program = module_at((uintptr_t)workload);
    const struct module *libc = module_at((uintptr_t)dlsym(RTLD_NEXT, "qsort"));
    Dl_info info;
    assert_true(dladdr(dlsym(RTLD_NEXT, "qsort"), &info));
    assert_int_equal(program->role, ROLE_PROGRAM);
    assert_string_equal(libc->path, info.dli_fname);
    assert_int_equal(libc->bias, (uintptr_t)info.dli_fbase);
    assert_int_equal(program->build_id_length, 4);
    assert_memory_equal(program->build_id, "\x01\x23\xab\xcd", 4);
}

/* A client that switches mode at every poll, and counts the workload's instructions itself */

static struct client switcher;
static unsigned long polls;
static uintptr_t polled_at;

static void note_poll(struct context *context, const struct trace *trace)
{
    (void)context;
    polled_at = trace->place.address;
}

static void count_instruction(struct trace_builder *builder, const struct instruction *next)
{
    if (next->address != (uintptr_t)loop_top)
        return;
    emit_spill(&builder->code, REG(RCX));
    emit_load(&builder->code, REG(RCX), switcher.storage_offset);
    emit_add(&builder->code, REG(RCX), 1);
    emit_store(&builder->code, switcher.storage_offset, REG(RCX));
    emit_restore(&builder->code, REG(RCX));
}

static bool leave_at_odd(struct trace_builder *builder)
{
    if (builder->trace->place.address == (uintptr_t)odd)
        emit_client_exit(builder);
    return true;
}

static void switch_mode(struct context *context)
{
    translator_instrument(context, ++polls % 2);
}

TEST(polls_and_changes_of_mode_lose_no_count)
{
    switcher = (struct client){.storage_bytes = sizeof(uint64_t),
                               .on_poll = note_poll,
                               .instrument_trace = leave_at_odd,
                               .instrument_instruction = count_instruction,
                               .on_exit = switch_mode};
    assert_true(translator_add_client(&switcher));
    follow();
    translator_pause();
    polls = 0;
    translator_instrument(translator_context(), false);
    translator_resume();
    workload(400000);
    assert_workload_ran(400000);
    assert_true(polls >= 400000 / 8192);
    assert_in_range(*(uint64_t *)translator_storage(translator_context(), &switcher), 1, 400000);
}

static void alternate(struct context *context)
{
    translator_instrument(context, polls++ == 20);
}

void small_loop(long rounds);
extern const char small_loop_top[];
__asm__(".pushsection .text\n"
        "small_loop: jmp small_loop_top\n"
        "small_loop_top: sub $1, %rdi\n"
        "jnz small_loop_top\n"
        "ret\n"
        ".popsection");

TEST(a_loop_that_holds_its_counter_polls_too)
{
    switcher = (struct client){.on_poll = note_poll, .on_exit = alternate};
    assert_true(translator_add_client(&switcher));
    follow();
    polls = 0;
    small_loop(1000000);
    translator_pause();
    assert_in_range(polls, 21, 200);
    assert_int_equal(polled_at, (uintptr_t)small_loop_top);
    assert_int_equal(runs_of(small_loop_top, NULL), 1000000);
}

/* Its first block ends with a jump that leaves the flags alive, after a branch past that. */
void skipping_loop(long rounds, long skips);
__asm__(".pushsection .text\n"
        "skipping_loop: jmp 1f\n"
        "1: sub $1, %rdi\n"
        "jl 3f\n"
        "jmp 2f\n"
        "2: test %rsi, %rsi\n"
        "jnz 4f\n"
        "jmp 1b\n"
        "4: jmp 1b\n"
        "3: ret\n"
        ".popsection");

static void count_poll(struct context *context)
{
    (void)context;
    polls++;
}

TEST(a_branch_that_is_taken_just_as_a_poll_is_due_does_not_poll_for_ever)
{
    switcher = (struct client){.on_poll = note_poll, .on_exit = count_poll};
    assert_true(translator_add_client(&switcher));
    follow();
    polls = 0;
    skipping_loop(RUNS_PER_POLL - 1, 0);
    skipping_loop(100000, 1);
    translator_pause();
    assert_in_range(polls, 1, 100);
}

/* Returns the carry that it set before its loop. */
bool carrying_loop(long rounds);
extern const char carrying_loop_top[];
__asm__(".pushsection .text\n"
        "carrying_loop: stc\n"
        "jmp carrying_loop_top\n"
        "carrying_loop_top: dec %rdi\n"
        "jnz carrying_loop_top\n"
        "setc %al\n"
        "ret\n"
        ".popsection");

TEST(a_loop_that_keeps_its_carry_polls_too)
{
    switcher = (struct client){.on_poll = note_poll, .on_exit = count_poll};
    assert_true(translator_add_client(&switcher));
    follow();
    polls = 0;
    bool carry = carrying_loop(1000000);
    translator_pause();
    assert_true(carry);
    assert_in_range(polls, 1000000 / 65536, 100);
    assert_int_equal(runs_of(carrying_loop_top, NULL), 1000000);
}

/* Faults and samples */

static uintptr_t faulted_at;
static volatile int *guarded;

static void note_fault(struct context *context, const struct trace *trace, size_t instruction)
{
    (void)context;
    faulted_at = trace_address_of(trace, instruction);
}

static uintptr_t seen_at;

static void mend(int number, siginfo_t *info, void *machine_state)
{
    (void)number, (void)info;
    seen_at = (uintptr_t)((ucontext_t *)machine_state)->uc_mcontext.gregs[REG_RIP];
    mprotect((void *)guarded, 1, PROT_WRITE);
}

TEST(a_client_is_told_of_a_fault)
{
    static struct client watcher = {.on_fault = note_fault};
    assert_true(translator_add_client(&watcher));
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = mend, .sa_flags = SA_SIGINFO}, NULL);
    guarded = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    follow();
    *guarded = 1;
    translator_pause();
    assert_int_not_equal(faulted_at, 0);
    assert_int_equal(faulted_at, seen_at);
    assert_int_equal(runs_of(at_address(faulted_at), NULL), 1);
}

static atomic_int samples, samples_in_workload, attachments;

static void sample(int number, siginfo_t *info, void *machine_state)
{
    (void)number, (void)info;
    struct program_location location = translator_locate(machine_state);
    samples_in_workload += location.trace && location.address >= (uintptr_t)workload &&
                           location.address < (uintptr_t)workload_end;
    samples++;
    attachments += translator_attach(machine_state);
}

static void start_sampling(void)
{
    struct sigaction action = {.sa_sigaction = sample, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGVTALRM, &action, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
}

TEST(a_sample_in_the_cache_is_mapped_back)
{
    follow();
    start_sampling();
    while (samples < 20)
        workload(100000);
    assert_in_range(samples_in_workload, 15, samples);
    assert_int_equal(attachments, 0);
}

static sigjmp_buf landing;

static void jump_out(int number)
{
    (void)number;
    siglongjmp(landing, 1);
}

__attribute__((noinline)) static void raise_from_depth(void)
{
    volatile char depth[8192];
    depth[0] = 0;
    raise(SIGUSR1 + depth[0]);
    depth[1] = 0;
}

static void work_until_attached(int count)
{
    while (attachments < count)
        workload(100000);
}

TEST(a_thread_that_has_left_the_cache_is_taken_back)
{
    signal(SIGUSR1, jump_out);
    follow();
    start_sampling();
    if (sigsetjmp(landing, 1) == 0)
        raise_from_depth();
    work_until_attached(1);
    assert_contains(translator_detach_reason(), "signal handler");
    __asm__ volatile("mov %%gs, %%eax" ::: "eax");
    work_until_attached(2);
    assert_contains(translator_detach_reason(), "an instruction");
    assert_true(translator_pause());
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counters_give_every_instruction_and_edge_of_every_thread),
        cmocka_unit_test(a_forked_child_is_followed_from_zero),
        cmocka_unit_test(an_address_has_a_module_and_an_offset),
        cmocka_unit_test(polls_and_changes_of_mode_lose_no_count),
        cmocka_unit_test(a_loop_that_holds_its_counter_polls_too),
        cmocka_unit_test(a_loop_that_keeps_its_carry_polls_too),
        cmocka_unit_test(a_branch_that_is_taken_just_as_a_poll_is_due_does_not_poll_for_ever),
        cmocka_unit_test(a_client_is_told_of_a_fault),
        cmocka_unit_test(a_sample_in_the_cache_is_mapped_back),
        cmocka_unit_test(a_thread_that_has_left_the_cache_is_taken_back),
    };
    return RUN_TESTS(tests, argc, argv);
}
