/* A long phase in L1, and between its parts three short ones in L2 that each have their own code.
 */
#include <roofline/sampling.h>

#include <stddef.h>

enum { IN_L1 = 1024, IN_L2 = 16 * 1024, LONG_PASSES = 300000, SHORT_PASSES = 1000 };

static volatile long *volatile start;

#define PHASE(name, length, passes)                                                                \
    __attribute__((noinline)) static void name(void)                                               \
    {                                                                                              \
        void *sample = roofline_sampling_start(0, 0, 0);                                           \
        volatile long *data = start;                                                               \
        for (int pass = 0; pass < (passes); pass++)                                                \
            for (size_t i = 0; i < (length); i++)                                                  \
                (void)data[i];                                                                     \
        roofline_sampling_stop(sample, #name);                                                     \
    }

PHASE(usual, IN_L1, LONG_PASSES)
PHASE(first, IN_L2, SHORT_PASSES)
PHASE(second, IN_L2, SHORT_PASSES)
PHASE(third, IN_L2, SHORT_PASSES)

int main(void)
{
    static long room[IN_L2];
    start = room;
    roofline_sampling_init("table", 0, ROOFLINE_MACHINE);
    usual();
    usual();
    usual();
    first();
    usual();
    second();
    usual();
    third();
    roofline_sampling_fini();
    return 0;
}
