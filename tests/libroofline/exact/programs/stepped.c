/*
 * Runs the same work twice from the same state: counted, and in a child that it steps through.
 * Prints "step MODULE OFFSET TIMES" for each instruction that the child ran.
 */
#include <roofline/sampling.h>

#include <dlfcn.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum { VALUE_COUNT = 60, MAX_STEPS = 1000000, NO_PTRACE = 77 };

static char text[64];
static uintptr_t steps[MAX_STEPS];

static int by_value(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

__attribute__((noinline)) static void work(void)
{
    double *values = malloc(VALUE_COUNT * sizeof *values);
    if (!values)
        abort();
    for (int i = 0; i < VALUE_COUNT; i++)
        values[i] = sin(i) * exp(i / 9.0) + pow(i, 0.3) + (double)logl(i + 2) + tanhf((float)i);
    qsort(values, VALUE_COUNT, sizeof *values, by_value);
    for (int i = 0; i < VALUE_COUNT; i += 10) {
        snprintf(text, sizeof text, "%.12g", values[i]);
        values[i] = strtod(text, NULL);
    }
    free(values);
}

static int by_address(const void *first, const void *second)
{
    uintptr_t a = *(const uintptr_t *)first, b = *(const uintptr_t *)second;
    return (a > b) - (a < b);
}

/* From the first instruction of work() to its return. */
static size_t step_through(pid_t child)
{
    size_t count = 0;
    uintptr_t entry_stack = 0;
    struct user_regs_struct registers;
    while (waitpid(child, NULL, 0) == child && count < MAX_STEPS) {
        if (ptrace(PTRACE_GETREGS, child, NULL, &registers) != 0)
            exit(NO_PTRACE);
        if (registers.rip == (uintptr_t)work)
            entry_stack = registers.rsp;
        if (entry_stack && registers.rsp > entry_stack)
            break;
        if (entry_stack)
            steps[count++] = registers.rip;
        ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
    }
    kill(child, SIGKILL);
    return count;
}

static void print_steps(size_t count)
{
    qsort(steps, count, sizeof *steps, by_address);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && steps[end] == steps[first])
            end++;
        Dl_info module;
        dladdr((void *)steps[first], &module); // NOLINT(performance-no-int-to-ptr)
        printf("step %s %zx %zu\n", module.dli_fname, steps[first] - (uintptr_t)module.dli_fbase,
               end - first);
    }
}

__attribute__((noinline)) static void nothing(void)
{
    __asm__ volatile("");
}

static void (*volatile task)(void);

__attribute__((noinline)) static void run(int is_counted, const char *name)
{
    void *sample = is_counted ? roofline_sampling_start(0, 0, 0) : NULL;
    task();
    if (is_counted)
        roofline_sampling_stop(sample, name);
}

/* Each step would otherwise wake another processor, which is slow in a virtual machine. */
static void stay_on_this_processor(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
}

int main(void)
{
    roofline_sampling_init("table", 0, ROOFLINE_MACHINE);
    task = nothing;
    run(1, "nothing");
    task = work;
    /* After this, malloc takes the same way each time. */
    run(0, "");
    run(0, "");
    stay_on_this_processor();
    pid_t child = fork();
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 && raise(SIGSTOP) == 0)
            run(0, "");
        _exit(0);
    }
    run(1, "work");
    print_steps(step_through(child));
    roofline_sampling_fini();
    return 0;
}
