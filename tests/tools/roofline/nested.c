/* Marked regions that a table alone would misreport: nested recursion | serial | restart */
#include <roofline/sampling.h>

#include <stdio.h>
#include <string.h>

enum { LENGTH = 100000 };

static void work(int length)
{
    static volatile double value;
    for (int i = 0; i < length; i++)
        value = 0.5 * value + 3;
}

static void descend(int levels)
{
    void *sample = roofline_sampling_start(0, 0, 0);
    work(LENGTH);
    if (levels > 1)
        descend(levels - 1);
    roofline_sampling_stop(sample, "level");
}

/* The first run leaves a file, and a run that finds it has little left to do. */
static int steps_to_do(void)
{
    FILE *checkpoint = fopen("checkpoint", "wx");
    if (checkpoint)
        fclose(checkpoint);
    return checkpoint ? 1500 : 1;
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    roofline_sampling_init(NULL, 0, ROOFLINE_MACHINE);
    if (strcmp(mode, "recursion") == 0) {
        void *sample = roofline_sampling_start(0, 0, 0);
        descend(4);
        roofline_sampling_stop(sample, "whole");
    } else {
        int is_serial = strcmp(mode, "serial") == 0;
        int steps = is_serial ? 1 : steps_to_do();
        void *sample = roofline_sampling_start(is_serial, 0, 0);
        work(steps * LENGTH);
        roofline_sampling_stop(sample, is_serial ? "serial" : "solve");
    }
    roofline_sampling_fini();
    return 0;
}
