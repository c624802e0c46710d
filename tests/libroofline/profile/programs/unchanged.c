/* A program that knows nothing of libroofline, and behaves as its argument says. */
#include "work.h"

#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

enum { ROUNDS = 1000, STATUS = 7 };

DEFINE_WORK(first)
DEFINE_WORK(second)

static char **arguments;

static void require(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "%s\n", what);
        _exit(1);
    }
}

/* Endings. Each comes after first(ROUNDS). */

static void end_by_return(void)
{
}

static void end_by_underscore_exit(void)
{
    _exit(STATUS);
}

static void end_by_quick_exit(void)
{
    quick_exit(STATUS);
}

static void do_last_work(void)
{
    second(ROUNDS);
}

static void end_by_exit(void)
{
    require(atexit(do_last_work) == 0, "atexit");
    exit(STATUS);
}

static void exit_at_once(int signal_number)
{
    (void)signal_number;
    _Exit(STATUS);
}

/* The signal comes while the thread is, most likely, inside malloc. */
static void end_in_handler(void)
{
    signal(SIGALRM, exit_at_once);
    ualarm(20000, 0);
    for (;;) {
        void *volatile block = malloc(5000);
        free(block);
    }
}

static void end_by_exec(void)
{
    execlp("no such program", "it", (char *)NULL);
    require(errno == ENOENT, "errno after exec");
    second(ROUNDS);
    execle(arguments[0], arguments[0], "return", (char *)NULL, environ);
}

static pthread_barrier_t all_are_there;

static void *exit_with_the_others(void *unused)
{
    (void)unused;
    pthread_barrier_wait(&all_are_there);
    (strcmp(arguments[1], "many_exits") == 0 ? exit : quick_exit)(STATUS);
    return NULL;
}

static void end_in_many_threads(void)
{
    enum { THREADS = 64 };
    pthread_t thread;
    pthread_barrier_init(&all_are_there, NULL, THREADS);
    for (int i = 1; i < THREADS; i++)
        require(pthread_create(&thread, NULL, exit_with_the_others, NULL) == 0, "pthread_create");
    exit_with_the_others(NULL);
}

static useconds_t destructor_us;

__attribute__((destructor)) static void take_time_to_end(void)
{
    if (destructor_us)
        usleep(destructor_us);
}

static void *exit_after(void *delay_us)
{
    usleep(*(useconds_t *)delay_us);
    exit(STATUS);
}

/* Main returns while a thread that calls exit is in the destructors, or the other way round. */
static void end_in_main_and_a_thread(void)
{
    static useconds_t delay_us;
    enum { LATER_US = 50000 };
    pthread_t thread;
    destructor_us = 10 * LATER_US;
    delay_us = strcmp(arguments[1], "return_then_exit") == 0 ? LATER_US : 0;
    require(pthread_create(&thread, NULL, exit_after, &delay_us) == 0, "pthread_create");
    usleep(LATER_US - delay_us);
}

static void *fail_to_exec(void *unused)
{
    while (execl("/no such program", "it", (char *)NULL) != 0)
        continue;
    return unused;
}

static void end_beside_an_exec(void)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, fail_to_exec, NULL) == 0, "pthread_create");
    usleep(20000);
    _exit(STATUS);
}

static void *outlive_main(void *unused)
{
    usleep(20000);
    second(ROUNDS);
    printf("last thread\n");
    return unused;
}

static void end_with_last_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, outlive_main, NULL);
    pthread_exit(NULL);
}

static void sleep_for_ever(void)
{
    pause();
}

/* Children and threads */

static void start_children(void)
{
    if (fork() == 0) {
        second(ROUNDS);
        _exit(0);
    }
    if (fork() == 0)
        _exit(execl("/bin/true", "true", (char *)NULL));
    if (vfork() == 0) // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        _exit(0);
    while (wait(NULL) > 0)
        continue;
    first(ROUNDS);
}

static void *work_in_thread(void *unused)
{
    second(1);
    return unused;
}

static int work_in_c11_thread(void *unused)
{
    work_in_thread(unused);
    return -STATUS;
}

static void start_many_threads(void)
{
    for (int i = 0; i < 1099; i++) {
        pthread_t thread;
        require(pthread_create(&thread, NULL, work_in_thread, NULL) == 0, "pthread_create");
        pthread_join(thread, NULL);
    }
    thrd_t thread;
    int result = 0;
    thrd_create(&thread, work_in_c11_thread, NULL);
    thrd_join(thread, &result);
    require(result == -STATUS, "thrd_join");
}

static void load_plugins(void)
{
    for (char **path = arguments + 2; *path; path++) {
        void *plugin = dlopen(*path, RTLD_NOW);
        require(plugin != NULL, "dlopen");
        void (*work)(long) = (void (*)(long))dlsym(plugin, "plugged_in");
        work_for(work, 40);
        dlclose(plugin);
    }
}

/* Time and signals */

static void *work_with_signals_blocked(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    work_for(second, 100);
    return unused;
}

static void share_time(void)
{
    pthread_t thread;
    work_for(first, 600);
    pthread_create(&thread, NULL, work_with_signals_blocked, NULL);
    pthread_join(thread, NULL);
}

static volatile sig_atomic_t received[NSIG];

static void count_signal(int signal_number)
{
    received[signal_number]++;
}

static void sleep_often(void)
{
    sigset_t none;
    sigemptyset(&none);
    for (long end = cpu_ms() + 150; cpu_ms() < end;) {
        first(100);
        require(nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL) == 0, "nanosleep");
        require(ppoll(NULL, 0, &(struct timespec){.tv_nsec = 1000}, &none) == 0, "ppoll");
    }
}

static void use_signals(void)
{
    require(signal(SIGURG, count_signal) == SIG_DFL, "SIGURG had a handler");
    signal(SIGPROF, count_signal);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    raise(SIGURG);
    work_for(first, 100);
    for (int round = 0; round < 10000 && received[SIGPROF] < 5; round++)
        first(ROUNDS);
    require(received[SIGURG] == 1, "SIGURG");
    require(received[SIGPROF] >= 5, "SIGPROF");
    for (int signal_number = 1; signal_number < SIGPROF; signal_number++)
        signal(signal_number, SIG_DFL);
    work_for(second, 100);
}

static void close_everything(void)
{
    for (int fd = 0; fd < 1024; fd++)
        close(fd);
    require(open("own", O_WRONLY | O_CREAT, 0644) == 0 && chdir("/") == 0, "open");
    work_for(second, 100);
}

/* Small stacks */

static void spin(void)
{
    for (volatile long i = 0; i < 50000000; i++)
        continue;
}

/* The stack has less room than a signal's frame needs. */
static void run_coroutine(void)
{
    enum { BELOW = 16384, STACK_BYTES = 512 };
    static char memory[BELOW + STACK_BYTES];
    static ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = memory + BELOW, .ss_size = STACK_BYTES};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, spin, 0);
    swapcontext(&caller, &coroutine);
    for (int i = 0; i < BELOW; i++)
        require(memory[i] == 0, "the stack overflowed");
}

static char handlers_stack[30 << 10];
static bool is_stack_untouched;

/* A signal on top of this handler would put its frame just below the handler's own. */
static void watch_the_stack(int signal_number)
{
    enum { MARK = 0x5a, OWN_BYTES = 1024, WATCHED_BYTES = 4096 };
    volatile char *below = (char *)__builtin_frame_address(0) - OWN_BYTES - WATCHED_BYTES;
    sigset_t all;
    sigfillset(&all);
    if (strcmp(arguments[2], "blocks_all") == 0)
        sigprocmask(SIG_SETMASK, &all, NULL);
    for (int i = 0; i < WATCHED_BYTES; i++)
        below[i] = MARK;
    for (volatile long round = signal_number; round < 30000000; round++)
        continue;
    is_stack_untouched = true;
    for (int i = 0; i < WATCHED_BYTES; i++)
        is_stack_untouched &= below[i] == MARK;
}

static void set_own_stack(void)
{
    sigaltstack(&(stack_t){.ss_sp = handlers_stack, .ss_size = sizeof handlers_stack}, NULL);
}

static void *raise_on_own_stack(void *unused)
{
    set_own_stack();
    raise(SIGUSR1);
    return unused;
}

static void handle_on_own_stack(void)
{
    pthread_t thread;
    const char *how = arguments[2];
    int flags = SA_ONSTACK | (strcmp(how, "nodefer") == 0 ? SA_NODEFER : 0);
    if (strcmp(how, "stack_first") == 0)
        set_own_stack();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = watch_the_stack, .sa_flags = flags}, NULL);
    if (strcmp(how, "in_thread") != 0)
        raise_on_own_stack(NULL);
    else if (pthread_create(&thread, NULL, raise_on_own_stack, NULL) == 0)
        pthread_join(thread, NULL);
    require(is_stack_untouched, "a tick came on the handler's stack");
    work_for(second, 50);
}

static char *small_stack;
/* Not through the PLT, whose first call needs kilobytes of stack. */
static void (*volatile bound_exit)(int) = _exit;

static void exit_with_little_room(int signal_number)
{
    enum { ROOM_BYTES = 1536 };
    size_t left = (size_t)((char *)__builtin_frame_address(0) - small_stack);
    volatile char *used = alloca(left - ROOM_BYTES);
    used[0] = (char)signal_number;
    bound_exit(STATUS);
}

static void end_on_small_stack(void)
{
    enum { GUARD_BYTES = 64 << 10, STACK_BYTES = 24 << 10 };
    char *guard = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(guard != MAP_FAILED && mprotect(guard, GUARD_BYTES, PROT_NONE) == 0, "mmap");
    small_stack = guard + GUARD_BYTES;
    sigaltstack(&(stack_t){.ss_sp = small_stack, .ss_size = STACK_BYTES}, NULL);
    sigaction(SIGUSR1,
              &(struct sigaction){.sa_handler = exit_with_little_room, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
}

static sigjmp_buf before_signal;

static void jump_back(int signal_number)
{
    siglongjmp(before_signal, signal_number);
}

static void jump_out_of_handler(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = jump_back, .sa_flags = SA_ONSTACK}, NULL);
    if (sigsetjmp(before_signal, 0) == 0)
        raise(SIGUSR1);
    work_for(second, 200);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"return", end_by_return},
                 {"exit", end_by_exit},
                 {"_exit", end_by_underscore_exit},
                 {"quick_exit", end_by_quick_exit},
                 {"handler", end_in_handler},
                 {"exec", end_by_exec},
                 {"many_exits", end_in_many_threads},
                 {"many_quick_exits", end_in_many_threads},
                 {"return_then_exit", end_in_main_and_a_thread},
                 {"exit_then_return", end_in_main_and_a_thread},
                 {"small_stack", end_on_small_stack},
                 {"beside_exec", end_beside_an_exec},
                 {"last_thread", end_with_last_thread},
                 {"hang", sleep_for_ever},
                 {"children", start_children},
                 {"threads", start_many_threads},
                 {"plugins", load_plugins},
                 {"shares", share_time},
                 {"sleeps", sleep_often},
                 {"signals", use_signals},
                 {"own_stack", handle_on_own_stack},
                 {"jump", jump_out_of_handler},
                 {"coroutine", run_coroutine},
                 {"close", close_everything}};
    require(argc > 1 && errno == 0, "arguments, or errno");
    arguments = argv;
    first(ROUNDS);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    return STATUS;
}
