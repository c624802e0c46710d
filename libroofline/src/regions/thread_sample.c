#include "thread_sample.h"

#include "clock.h"
#include "thread.h"

#include <sched.h>

void thread_sample_begin(struct thread_sample *sample, struct thread *thread)
{
    sample->pu = sched_getcpu();
    sample->thread_serial = thread->serial;
    sample->has_ended = false;
    sample->partial = !thread->counters || !thread->backend->begin(thread->counters, &sample->mark);
    sample->started_ns = monotonic_ns();
}

void thread_sample_end(struct thread_sample *sample, struct thread *thread)
{
    sample->elapsed_ns = monotonic_ns() - sample->started_ns;
    sample->has_ended = true;
    if (!thread->backend->takes_callers_numbers)
        sample->work = (struct work){0};
    sample->partial =
        sample->partial || !thread->backend->end(thread->counters, &sample->mark, &sample->work);
}
