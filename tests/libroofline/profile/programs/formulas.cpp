// Functions whose flops follow from a formula, with threads and an exception between them.
#include <cmath>
#include <stdexcept>
#include <thread>
#include <vector>

constexpr int length = 1024;

extern "C" __attribute__((noinline)) void triad(double *a, const double *b, const double *c)
{
    for (int i = 0; i < length; i++)
        a[i] = b[i] + 3 * c[i];
}

extern "C" __attribute__((noinline)) void quotients(float *a, const float *b)
{
    for (int i = 0; i < length; i++)
        a[i] /= b[i];
    throw std::runtime_error("done");
}

extern "C" __attribute__((noinline)) void exponentials(double *a)
{
    for (int i = 0; i < length; i++)
        a[i] = std::exp(a[i]);
}

static void run_triads()
{
    std::vector<double> a(length), b(length, 1), c(length, 2);
    for (int round = 0; round < 100; round++) {
        triad(a.data(), b.data(), c.data());
        __asm__ volatile("" : : "r"(a.data()) : "memory");
    }
    exponentials(a.data());
}

int main()
{
    std::thread first(run_triads), second(run_triads);
    std::vector<float> a(length, 1), b(length, 2);
    try {
        quotients(a.data(), b.data());
    } catch (const std::runtime_error &) {
        run_triads();
    }
    first.join();
    second.join();
}
