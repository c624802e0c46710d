// Each thread is cancelled while the sampler's handler runs in it, and must still be unwound.
#include <roofline/sampling.h>

#include <atomic>
#include <cstdio>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum Stage { STARTING, WRITING, IN_HANDLER, CANCELLED };

static std::atomic<Stage> stage;
static std::atomic<int> destroyed;
static thread_local bool is_writer;

struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

// The handler calls it for each sample.
extern "C" int getrusage(int who, rusage *usage) noexcept
{
    Stage expected = WRITING;
    if (is_writer && stage.compare_exchange_strong(expected, IN_HANDLER))
        while (stage != CANCELLED)
            sched_yield();
    return static_cast<int>(syscall(SYS_getrusage, who, usage));
}

static void *write_for_ever(void *)
{
    Guard guard;
    is_writer = true;
    roofline_sampling_start(0, 0, 0);
    for (int round = 0; write(-1, "", 0) != 0; round += round < 1000)
        if (round == 999)
            stage = WRITING;
    return nullptr;
}

int main()
{
    roofline_sampling_init("table", 0, ROOFLINE_MACHINE);
    for (int i = 0; i < 20; i++) {
        pthread_t thread;
        stage = STARTING;
        pthread_create(&thread, nullptr, write_for_ever, nullptr);
        while (stage != IN_HANDLER)
            usleep(100);
        pthread_cancel(thread);
        stage = CANCELLED;
        pthread_join(thread, nullptr);
    }
    roofline_sampling_fini();
    std::printf("%d\n", destroyed.load());
}
