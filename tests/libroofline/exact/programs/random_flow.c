/* Runs generated code natively and then in a region, and prints what it came to each time. */
#include <roofline/sampling.h>

#include <stdio.h>

enum { CALLS = 3000 };

struct outcome {
    /* Depends on every flag that the code has read. */
    unsigned long hash;
    /* It adds 1 with each of its flops. */
    double flops;
};

void flow(struct outcome *outcome);

int main(void)
{
    struct outcome native = {0}, counted = {0};
    for (int i = 0; i < CALLS; i++)
        flow(&native);
    roofline_sampling_init(0, 0, ROOFLINE_MACHINE);
    void *sample = roofline_sampling_start(0, 0, 0);
    for (int i = 0; i < CALLS; i++)
        flow(&counted);
    roofline_sampling_stop(sample, "flow");
    roofline_sampling_fini();
    fprintf(stderr, "%lu %.0f\n%lu %.0f\n", native.hash, native.flops, counted.hash, counted.flops);
    return 0;
}
