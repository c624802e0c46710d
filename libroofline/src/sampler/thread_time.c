#include "thread_time.h"

#include "clock.h"

#include <inttypes.h>
#include <sys/param.h>

/* The samples speak for this much time beyond their own: a sample period, at the longest. */
#define SAMPLING_SLACK_NS ((int64_t)(10 * NS_PER_MS))

void thread_time_add(struct thread_time *sum, const struct thread_time *time, int sign)
{
    sum->elapsed_ns += sign * time->elapsed_ns;
    sum->cpu_ns += sign * time->cpu_ns;
    sum->kernel_ns += sign * time->kernel_ns;
    sum->run_queue_ns += sign * time->run_queue_ns;
    sum->page_faults += sign * time->page_faults;
    sum->samples += sign * time->samples;
    for (int i = 0; i < ACTIVITY_COUNT; i++) {
        sum->sampled_user_ns[i] += sign * time->sampled_user_ns[i];
        sum->sampled_kernel_ns[i] += sign * time->sampled_kernel_ns[i];
    }
}

static int64_t clamped(int64_t value, int64_t most)
{
    return MAX(0, MIN(value, most));
}

/* Divides `total` among the activities as the samples did. Returns what they can't account for. */
static int64_t share_out(int64_t total, const int64_t sampled[], int64_t shares[])
{
    int64_t weight = 0;
    for (int i = 0; i < ACTIVITY_COUNT; i++)
        weight += sampled[i];
    /* A region that is shorter than a period is sampled by chance, so the sum is only near. */
    int64_t covered = total > weight + weight / 2 + SAMPLING_SLACK_NS ? weight : total;
    for (int i = 0; i < ACTIVITY_COUNT; i++)
        shares[i] = weight > 0 ? (int64_t)((__int128)covered * sampled[i] / weight) : 0;
    return weight > 0 ? total - covered : total;
}

void thread_time_write(const struct thread_time *time, struct text *json)
{
    int64_t cpu_ns = clamped(time->cpu_ns, time->elapsed_ns);
    int64_t kernel_ns = clamped(time->kernel_ns, cpu_ns);
    int64_t off_cpu_ns = time->elapsed_ns - cpu_ns;
    int64_t user[ACTIVITY_COUNT], kernel[ACTIVITY_COUNT];
    int64_t unsampled_ns = share_out(cpu_ns - kernel_ns, time->sampled_user_ns, user);
    share_out(kernel_ns, time->sampled_kernel_ns, kernel);

    int64_t compute_ns = cpu_ns - kernel_ns;
    static const struct {
        const char *key;
        enum activity activity;
    } apart[] = {{"mpi_ns", ACTIVITY_MPI},
                 {"openmp_ns", ACTIVITY_OPENMP},
                 {"overhead_ns", ACTIVITY_OVERHEAD}};
    text_printf(json, "{");
    for (size_t i = 0; i < sizeof apart / sizeof *apart; i++) {
        enum activity activity = apart[i].activity;
        text_printf(json, "\"%s\": %" PRId64 ", ", apart[i].key, user[activity] + kernel[activity]);
        compute_ns -= user[activity];
        kernel_ns -= kernel[activity];
    }
    text_printf(json,
                "\"compute_ns\": %" PRId64 ", \"kernel_ns\": %" PRId64 ", \"off_cpu_ns\": %" PRId64
                ", \"uncounted_ns\": %" PRId64 ", \"unsampled_ns\": %" PRId64
                ", \"run_queue_ns\": %" PRId64 ", \"page_faults\": %" PRId64 "}",
                compute_ns, kernel_ns, off_cpu_ns, user[ACTIVITY_UNCOUNTED], unsampled_ns,
                clamped(time->run_queue_ns, off_cpu_ns), MAX(0, time->page_faults));
}
