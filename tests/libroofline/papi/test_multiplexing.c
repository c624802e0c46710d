/* The real PAPI, over a simulated kernel whose Skylake has too few counters for our events. */
#include "perf_stand_in.h"
#include "rows.h"

#include <dlfcn.h>
#include <errno.h>
#include <papi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { COUNTERS = 4, MAX_FD = 1024 };

/* In each millisecond the program runs this many loads, and as many 512-bit instructions. */
enum { RATE = 1000000, FLOPS_PER_MS = 8 * RATE, BYTES_PER_MS = 64 * RATE };

static struct simulated_event {
    bool is_open, is_active;
    int group_size;
    /* In the order that the kernel gives them. */
    struct {
        uint64_t count, enabled_ns, running_ns;
    } reading;
} events[MAX_FD];

static struct simulated_event *event_at(int fd)
{
    return fd >= 0 && fd < MAX_FD && events[fd].is_open ? &events[fd] : NULL;
}

int stand_in_for_perf_event_open(struct perf_event_attr *event, int group)
{
    if (event_at(group) && ++events[group].group_size > COUNTERS) {
        errno = EINVAL;
        return -1;
    }
    /* PAPI maps each event's first page, where zeros tell it to use read(). */
    int fd = memfd_create("event", 0);
    assert_in_range(fd, 0, MAX_FD - 1);
    assert_int_equal(ftruncate(fd, sysconf(_SC_PAGESIZE)), 0);
    bool is_load = (event->config & 0xffff) == 0x81d0;
    bool is_packed_double = (event->config & 0x40ff) == 0x40c7;
    events[fd] = (struct simulated_event){true, is_load || is_packed_double, 1, {0, 0, 0}};
    return fd;
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
    __typeof__(read) *real = dlsym(RTLD_NEXT, "read");
    if (!event_at(fd))
        return real(fd, buf, nbytes);
    memcpy(buf, &events[fd].reading, sizeof events[fd].reading);
    return sizeof events[fd].reading;
}

int ioctl(int fd, unsigned long request, ...)
{
    if (!event_at(fd)) {
        errno = ENOTTY;
        return -1;
    }
    if (request == PERF_EVENT_IOC_RESET)
        events[fd].reading.count = 0;
    return 0;
}

int close(int fd)
{
    __typeof__(close) *real = dlsym(RTLD_NEXT, "close");
    if (event_at(fd))
        events[fd].is_open = false;
    return real(fd);
}

/* Each millisecond, the event that has had a counter for longest gives it to the next. */
static void compute_for(long milliseconds)
{
    static long turn;
    struct simulated_event *open[MAX_FD];
    long count = 0;
    for (int fd = 0; fd < MAX_FD; fd++)
        if (event_at(fd))
            open[count++] = &events[fd];
    for (long end = turn + milliseconds; count > 0 && turn < end; turn++) {
        for (long i = 0; i < count; i++)
            open[i]->reading.enabled_ns += 1000000;
        for (long i = 0; i < COUNTERS; i++) {
            struct simulated_event *event = open[(turn + i) % count];
            event->reading.running_ns += 1000000;
            event->reading.count += event->is_active ? RATE : 0;
        }
    }
}

static void init_on_skylake(void)
{
#ifndef __x86_64__
    skip_because("libpfm knows Skylake only on x86");
#endif
    setenv("LIBPFM_FORCE_PMU", "skx", 1);
    roofline_sampling_init(TABLE, 0, ROOFLINE_MACHINE);
    const PAPI_component_info_t *cpu = PAPI_get_component_info(0);
    if (cpu->disabled)
        skip_because(cpu->disabled_reason);
    assert_int_equal(times_said("take turns"), 1);
}

static void region_of(long milliseconds)
{
    void *sample = roofline_sampling_start(0, 0, 0);
    compute_for(milliseconds);
    roofline_sampling_stop(sample, "region");
}

static void assert_within_5_percent(const struct row *row, uint64_t milliseconds)
{
    uint64_t flops = milliseconds * FLOPS_PER_MS, bytes = milliseconds * BYTES_PER_MS;
    assert_string_equal(row->type, "PAPI");
    assert_in_range(row->flops, flops - flops / 20, flops + flops / 20);
    assert_in_range(row->bytes, bytes - bytes / 20, bytes + bytes / 20);
}

TEST(regions_are_as_true_after_an_hour_as_at_the_start)
{
    const long lengths[] = {1000, 3600000, 1000, 1003, 200, 250, 1000, 600001, 331, 1000};
    init_on_skylake();
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        region_of(lengths[i]);
    const struct row *rows = finish_with_rows(COUNT_OF(lengths));
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        assert_within_5_percent(&rows[i], (uint64_t)lengths[i]);
}

TEST(a_region_keeps_its_counts_while_inner_ones_come_and_go)
{
    enum { INNER = 100, INNER_MS = 310, BETWEEN_MS = 47 };
    init_on_skylake();
    void *outer = roofline_sampling_start(0, 0, 0);
    for (int i = 0; i < INNER; i++) {
        compute_for(BETWEEN_MS);
        region_of(INNER_MS);
    }
    roofline_sampling_stop(outer, "outer");
    const struct row *rows = finish_with_rows(INNER + 1);
    for (int i = 0; i < INNER; i++)
        assert_within_5_percent(&rows[i], INNER_MS);
    assert_within_5_percent(&rows[INNER], (uint64_t)INNER * (INNER_MS + BETWEEN_MS));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regions_are_as_true_after_an_hour_as_at_the_start),
        cmocka_unit_test(a_region_keeps_its_counts_while_inner_ones_come_and_go),
    };
    return RUN_TESTS(tests, argc, argv);
}
