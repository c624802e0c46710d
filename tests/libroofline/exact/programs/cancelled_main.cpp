// The process's first cancellation comes from an uncounted thread, while main runs in a region.
#include <roofline/sampling.h>

#include <cstdio>
#include <pthread.h>
#include <unistd.h>

static pthread_t main_thread;
static bool is_destroyed;

struct Guard {
    ~Guard()
    {
        is_destroyed = true;
    }
};

static void *cancel_main(void *)
{
    usleep(20000);
    pthread_cancel(main_thread);
    pthread_join(main_thread, nullptr);
    std::printf("%d\n", is_destroyed);
    std::fflush(stdout);
    _exit(0);
}

int main()
{
    Guard guard;
    pthread_t thread;
    main_thread = pthread_self();
    roofline_sampling_init("table", 0, ROOFLINE_MACHINE);
    roofline_sampling_start(0, 0, 0);
    pthread_create(&thread, nullptr, cancel_main, nullptr);
    while (write(-1, "", 0) != 0)
        continue;
}
