/* Meets new code, and makes system calls, at every depth of many small segments of stack. */
#include <roofline/sampling.h>

#include <stdio.h>
#include <sys/syscall.h>

static volatile double sum;

static inline void make_system_call(void)
{
    long number = SYS_getppid;
    __asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11", "memory");
}

__attribute__((noinline)) static long descend(long depth)
{
    volatile long kept[8];
    for (int i = 0; i < 8; i++)
        kept[i] = depth;
    make_system_call();
    sum += 1;
    long below = depth > 0 ? descend(depth - 1) : 0;
    return below + kept[0] + kept[7];
}

int main(void)
{
    roofline_sampling_init("table", 0, ROOFLINE_MACHINE);
    void *sample = roofline_sampling_start(0, 0, 0);
    long total = descend(19999);
    roofline_sampling_stop(sample, "deep");
    roofline_sampling_fini();
    printf("%ld\n", total);
    return 0;
}
