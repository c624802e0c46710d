// Cancels threads that are busy going into and out of calls, and counts their destructors.
#include <roofline/sampling.h>

#include <atomic>
#include <cstdio>
#include <pthread.h>
#include <string>
#include <unistd.h>

static std::atomic<int> started, destroyed;
static bool has_own_regions;

struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

static void *write_for_ever(void *)
{
    Guard guard;
    if (has_own_regions)
        roofline_sampling_start(0, 0, 0);
    started++;
    for (;;)
        if (write(-1, "", 0) == 0)
            return nullptr;
}

int main(int argc, char **argv)
{
    has_own_regions = argc > 1 && std::string(argv[1]) == "own";
    roofline_sampling_init("table", 0, ROOFLINE_MACHINE);
    void *sample = has_own_regions ? nullptr : roofline_sampling_start(1, 0, 0);
    for (int i = 0; i < 100; i++) {
        pthread_t thread;
        pthread_create(&thread, nullptr, write_for_ever, nullptr);
        while (started <= i)
            usleep(100);
        usleep(i % 4 * 100);
        pthread_cancel(thread);
        pthread_join(thread, nullptr);
    }
    if (sample)
        roofline_sampling_stop(sample, "forced");
    roofline_sampling_fini();
    std::printf("%d\n", destroyed.load());
}
