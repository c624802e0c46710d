// Loops amid inlined library code. A comment names each one's line.
#include <cstdio>
#include <numeric>
#include <vector>

namespace mesh {

struct Field {
    std::vector<double> values;
    __attribute__((noinline)) void shift(double by);
    __attribute__((noinline)) double sum() const;
};

void Field::shift(double by)
{
    for (std::size_t i = 0; i < values.size(); i++) // shift
        values[i] += by;
}

double Field::sum() const
{
    return std::accumulate(values.begin(), values.end(), 1.0); // sum
}

template <typename Number> __attribute__((noinline)) void square(std::vector<Number> &values)
{
    for (auto &value : values) // square
        value = value * value + 1;
}

__attribute__((noinline)) void halve(double *values, int count)
{
#pragma omp parallel for
    for (int i = 0; i < count; i++) // halve
        values[i] *= 0.5;
}

} // namespace mesh

int length = 1003;

int main(int argc, char **)
{
    mesh::Field field{std::vector<double>(length)};
    field.shift(argc);
    mesh::square(field.values);
    mesh::halve(field.values.data(), length);
    std::printf("%g\n", field.sum());
}
