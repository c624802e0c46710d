#include "sampled_thread.h"

#include "load.h"

#ifdef ROOFLINE_HAVE_EXACT
#include "translator/client.h"
#endif

#include <pthread.h>
#include <sys/resource.h>

enum {
    /* A thread that read its accounts this recently is taken to have run ever since. */
    FRESH_NS = 100000,
    /* The time in the run queue is read again after this long off the processor. */
    RUN_QUEUE_STEP_NS = 1000000,
};

/* A key and not thread-local storage, whose first use after a dlopen may call malloc. */
static pthread_key_t key;

/* The calling thread's record */

#ifdef ROOFLINE_HAVE_EXACT
static void note_translators_faults(long count)
{
    struct sampled_thread *thread = sampled_thread_current();
    if (thread)
        thread->translators_page_faults += count;
}
#endif

bool sampled_threads_open(void (*on_end)(void *thread))
{
    if (pthread_key_create(&key, on_end) != 0)
        return false;
#ifdef ROOFLINE_HAVE_EXACT
    static struct client client = {.on_page_faults = note_translators_faults};
    translator_add_client(&client);
#endif
    return true;
}

struct sampled_thread *sampled_thread_current(void)
{
    return pthread_getspecific(key);
}

void sampled_thread_set_current(struct sampled_thread *thread)
{
    pthread_setspecific(key, thread);
}

/* Readings */

struct usage usage_at_last_tick(const struct sampled_thread *thread)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    int64_t kernel_ns = (int64_t)timeval_ns(usage.ru_stime);
    return (struct usage){
        .read_ns = (int64_t)monotonic_ns(),
        .cpu_ns = kernel_ns + (int64_t)timeval_ns(usage.ru_utime),
        .kernel_ns = kernel_ns,
        .page_faults = usage.ru_minflt + usage.ru_majflt - thread->translators_page_faults,
    };
}

struct usage usage_now(const struct sampled_thread *thread)
{
    /* Reading the clock first also brings the kernel's other accounts up to date. */
    int64_t cpu_ns = (int64_t)clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct usage usage = usage_at_last_tick(thread);
    usage.cpu_ns = cpu_ns;
    return usage;
}

static void complete_reading(struct sampled_thread *thread, struct usage now,
                             struct thread_time *time)
{
    *time = thread->time;
    time->elapsed_ns = now.read_ns - thread->at_start.read_ns;
    time->cpu_ns = now.cpu_ns - thread->at_start.cpu_ns;
    time->kernel_ns = now.kernel_ns - thread->at_start.kernel_ns;
    time->page_faults = now.page_faults - thread->at_start.page_faults;
    if (thread->is_mpis) {
        time->sampled_user_ns[ACTIVITY_MPI] = time->cpu_ns - time->kernel_ns;
        time->sampled_kernel_ns[ACTIVITY_MPI] = time->kernel_ns;
    }
    int64_t off_cpu_ns = time->elapsed_ns - time->cpu_ns;
    if (off_cpu_ns > thread->off_cpu_at_run_queue + RUN_QUEUE_STEP_NS) {
        thread->off_cpu_at_run_queue = off_cpu_ns;
        thread->run_queue_ns =
            (int64_t)thread_run_queue_ns(thread->id) - thread->run_queue_at_start;
    }
    time->run_queue_ns = thread->run_queue_ns;
}

bool sampled_thread_has_just_read(const struct sampled_thread *thread)
{
    return (int64_t)monotonic_ns() - thread->at_reading.read_ns <= FRESH_NS;
}

static void read_own(struct sampled_thread *thread, struct thread_time *time)
{
    struct usage now = thread->at_reading;
    int64_t age_ns = (int64_t)monotonic_ns() - now.read_ns;
    now.read_ns += age_ns;
    now.cpu_ns += age_ns;
    if (age_ns > FRESH_NS)
        now = thread->at_reading = usage_now(thread);
    complete_reading(thread, now, time);
}

void sampled_thread_read(struct sampled_thread *thread, struct thread_time *time)
{
    if (thread->has_ended) {
        *time = thread->time;
        return;
    }
    if (thread == sampled_thread_current()) {
        read_own(thread, time);
        return;
    }
    struct usage now =
        thread->at_tick.read_ns > thread->at_reading.read_ns ? thread->at_tick : thread->at_reading;
    struct timespec cpu;
    if (clock_gettime(thread->clock, &cpu) == 0)
        now.cpu_ns = cpu.tv_sec * (int64_t)NS_PER_SECOND + cpu.tv_nsec;
    now.read_ns = (int64_t)monotonic_ns();
    complete_reading(thread, now, time);
}

void sampled_thread_end(struct sampled_thread *thread)
{
    complete_reading(thread, usage_now(thread), &thread->time);
    thread->has_ended = true;
}
