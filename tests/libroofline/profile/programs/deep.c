/* Passes doubles down and up a stack of 3 MB, and prints the sum of 0 to 2,000. */
#include <stdio.h>

__attribute__((noinline)) static double sum_to(double last) // NOLINT(misc-no-recursion)
{
    volatile double frame[200];
    frame[0] = last;
    return last > 0 ? sum_to(last - 1) + frame[0] : 0;
}

int main(void)
{
    printf("%.0f\n", sum_to(2000));
    return 0;
}
