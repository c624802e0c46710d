#include "thread_sample.h"

#include "clock.h"
#include "sampler/sampler.h"
#include "thread.h"
#include "traffic/traffic.h"

#include <sched.h>
#include <string.h>
#include <sys/param.h>

void thread_sample_set_mix(struct thread_sample *sample, const struct mix *mix)
{
    memset(sample->mix, 0, sizeof sample->mix);
    mix_add_to_columns(mix, sample->mix);
    sample->has_mix = true;
}

void thread_sample_begin_time(struct thread_sample *sample)
{
    sample->sampled = sampler_this_thread();
    if (sample->sampled)
        sampled_thread_read(sample->sampled, &sample->time);
}

void thread_sample_end_time(struct thread_sample *sample)
{
    if (!sample->sampled)
        return;
    struct thread_time now;
    sampled_thread_read(sample->sampled, &now);
    thread_time_add(&now, &sample->time, -1);
    sample->time = now;
    /* The thread's record is another's by now, as it is after a fork. */
    if (now.elapsed_ns < 0)
        sample->sampled = NULL;
}

void thread_sample_end_traffic(struct thread_sample *sample, const char *label)
{
    if (!sample->traffic)
        return;
    uint64_t simulating_ns = traffic_end(sample->traffic, label, sample->elapsed_ns);
    sample->elapsed_ns -= MIN(simulating_ns, sample->elapsed_ns - 1);
}

void thread_sample_begin(struct thread_sample *sample, struct thread *thread)
{
    sample->pu = sched_getcpu();
    sample->thread_serial = thread->serial;
    sample->has_ended = sample->has_mix = false;
    sample->sampled = NULL;
    if (thread->samples_time)
        thread_sample_begin_time(sample);
    sample->traffic = thread->is_exact ? traffic_begin(false) : NULL;
    sample->partial = !thread->counters || !thread->backend->begin(thread->counters, &sample->mark);
    sample->started_ns = monotonic_ns();
}

static void read_mix(struct thread_sample *sample, const struct thread *thread)
{
    if (!thread->backend->mix_since)
        return;
    struct mix mix = {0};
    thread->backend->mix_since(thread->counters, &sample->mark, &mix);
    thread_sample_set_mix(sample, &mix);
}

void thread_sample_end(struct thread_sample *sample, struct thread *thread, const char *label)
{
    sample->elapsed_ns = monotonic_ns() - sample->started_ns;
    sample->has_ended = true;
    if (thread->samples_time)
        thread_sample_end_time(sample);
    if (!thread->backend->takes_callers_numbers)
        sample->work = (struct work){0};
    if (!sample->partial) {
        sample->partial = !thread->backend->end(thread->counters, &sample->mark, &sample->work);
        read_mix(sample, thread);
    }
    thread_sample_end_traffic(sample, label);
}
