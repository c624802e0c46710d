#include "kernels.h"

#include <immintrin.h>
#include <string.h>
#include <sys/mman.h>

/* Valgrind hides AVX-512 from the program, which then takes the next. */
#define WIDEST __attribute__((target_clones("avx512f", "fma", "default")))
#define AVX2 __attribute__((target("avx2")))
#define AVX512 __attribute__((target("avx512f")))
/* Keeps a value in a scalar register, and its loop from being vectorised or dropped. */
#define KEEP(value) __asm__ volatile("" : "+x"(value))

enum { PAGE_ELEMENTS = 512, LINE_ELEMENTS = 8, THREE_LINES = 24, FOUR_LINES = 32 };
enum { ROW_ENTRIES = 8, BLOCK = 32 };

/* Streams */

WIDEST static void triad(const struct data *data)
{
    double *restrict a = data->a;
    const double *restrict b = data->b, *restrict c = data->c;
    for (size_t i = 0, n = data->n; i < n; i++)
        a[i] = b[i] + 0.5 * c[i];
}

static void triad_nt(const struct data *data)
{
    double *a = data->a;
    const double *b = data->b, *c = data->c;
    for (size_t i = 0, n = data->n; i < n; i += 2)
        _mm_stream_pd(a + i, _mm_add_pd(_mm_load_pd(b + i), _mm_load_pd(c + i)));
    _mm_sfence();
}

WIDEST static void sum(const struct data *data)
{
    double sums[FOUR_LINES] = {0};
    for (const double *b = data->b, *end = b + data->n; b < end; b += FOUR_LINES)
        for (size_t i = 0; i < FOUR_LINES; i++)
            sums[i] += b[i];
    __asm__ volatile("" : : "m"(sums));
}

static void copy(const struct data *data)
{
    memcpy(data->a, data->b, data->n * sizeof(double));
}

/* Strings */

static void rep_movs(const struct data *data)
{
    double *to = data->a, *from = data->b;
    size_t count = data->n * sizeof(double);
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
}

static void rep_stos_backward(const struct data *data)
{
    double *to = data->a + data->n - 1;
    size_t count = data->n;
    __asm__ volatile("std; rep stosq; cld" : "+D"(to), "+c"(count) : "a"(0L) : "memory");
}

/* It is allowed any length, and stops half way. */
static void repne_scas(const struct data *data)
{
    double *at = data->b;
    size_t count = SIZE_MAX;
    data->b[data->n / 2] = 0;
    __asm__ volatile("repne scasq" : "+D"(at), "+c"(count) : "a"(0L) : "memory", "cc");
}

/* Masks. Each of these has a vector across two lines, and reads one line in three. */

AVX2 static void masked_avx2(const struct data *data)
{
    const double *b = data->b;
    for (size_t i = 0, n = data->n; i + THREE_LINES <= n; i += THREE_LINES) {
        __m256i mask = _mm256_set_epi64x(-1, -1, 0, 0);
        KEEP(mask);
        __m256d value = _mm256_maskload_pd(b + i + 6, mask);
        KEEP(value);
    }
}

AVX512 static void masked_avx512(const struct data *data)
{
    const double *b = data->b;
    for (size_t i = 0, n = data->n; i + THREE_LINES <= n; i += THREE_LINES) {
        __mmask8 mask = 0x60;
        __asm__ volatile("" : "+r"(mask));
        __m512d value = _mm512_maskz_loadu_pd(mask, b + i + 4);
        KEEP(value);
    }
}

/* The mask has lanes in both lines, but an expand takes its two from the first. */
AVX512 static void expand_avx512(const struct data *data)
{
    const double *b = data->b;
    for (size_t i = 0, n = data->n; i + THREE_LINES <= n; i += THREE_LINES) {
        __mmask8 mask = 0x81;
        __asm__ volatile("" : "+r"(mask));
        __m512d value = _mm512_maskz_expandloadu_pd(mask, b + i + 4);
        KEEP(value);
    }
}

/* Indexes */

AVX2 static void gather_avx2(const struct data *data)
{
    const double *b = data->b;
    for (const int32_t *at = data->indexes, *end = at + data->n; at < end; at += 4) {
        __m128i indexes = _mm_slli_epi32(_mm_loadu_si128((const void *)at), 3);
        __m256d value = _mm256_i32gather_pd(b, indexes, sizeof(double));
        KEEP(value);
    }
}

/* Half of its lanes are masked off. */
AVX512 static void scatter_avx512(const struct data *data)
{
    double *a = data->a;
    for (const int32_t *at = data->indexes, *end = at + data->n; at < end; at += 8) {
        __m512i indexes = _mm512_cvtepi32_epi64(_mm256_loadu_si256((const void *)at));
        _mm512_mask_i64scatter_pd(a, 0x55, _mm512_slli_epi64(indexes, 3), _mm512_set1_pd(1), 8);
    }
}

static void spmv(const struct data *data)
{
    double *restrict y = data->a;
    const double *restrict values = data->b, *restrict x = data->c;
    const int32_t *columns = data->indexes;
    size_t rows = data->n / ROW_ENTRIES, entries = ROW_ENTRIES;
    __asm__ volatile("" : "+r"(entries));
    for (size_t row = 0; row < rows; row++) {
        double total = 0;
        for (size_t i = row * entries; i < (row + 1) * entries; i++) {
            total += values[i] * x[columns[i] / ROW_ENTRIES];
            KEEP(total);
        }
        y[row] = total;
    }
}

static void chase(const struct data *data)
{
    const void *line = data->c;
    for (size_t i = 0, n = data->n; i < n; i++)
        line = *(const void *const *)line;
    __asm__ volatile("" : : "r"(line));
}

/* Matrices */

WIDEST static void stencil(const struct data *data)
{
    double *restrict a = data->a;
    const double *restrict b = data->b;
    for (size_t row = 1, n = data->n; row + 1 < n; row++)
        for (size_t i = row * n + 1; i + 1 < (row + 1) * n; i++)
            a[i] = 0.25 * (b[i - n] + b[i - 1] + b[i + 1] + b[i + n]);
}

static void gemm_naive(const struct data *data)
{
    double *restrict a = data->a;
    const double *restrict b = data->b, *restrict c = data->c;
    for (size_t i = 0, n = data->n; i < n; i++) {
        for (size_t j = 0; j < n; j++) {
            double total = 0;
            for (size_t k = 0; k < n; k++) {
                total += b[i * n + k] * c[k * n + j];
                KEEP(total);
            }
            a[i * n + j] = total;
        }
    }
}

WIDEST static void gemm_blocked(const struct data *data)
{
    double *restrict a = data->a;
    const double *restrict b = data->b, *restrict c = data->c;
    for (size_t rows = 0, n = data->n; rows < n; rows += BLOCK)
        for (size_t terms = 0; terms < n; terms += BLOCK)
            for (size_t i = rows; i < rows + BLOCK; i++)
                for (size_t k = terms; k < terms + BLOCK; k++)
                    for (size_t j = 0; j < n; j++)
                        a[i * n + j] += b[i * n + k] * c[k * n + j];
}

static void transpose(const struct data *data)
{
    double *restrict a = data->a;
    const double *restrict b = data->b;
    for (size_t i = 0, n = data->n; i < n; i++) {
        for (size_t j = 0; j < n; j++) {
            double value = b[j * n + i];
            KEEP(value);
            a[i * n + j] = value;
        }
    }
}

static void read_column(const struct data *data, size_t line)
{
    const double *b = data->b + line * LINE_ELEMENTS;
    for (size_t row = 0, n = data->n; row < n; row++) {
        double value = b[row * PAGE_ELEMENTS];
        KEEP(value);
    }
}

/* Set sampling alone sees nothing of the first, and 64 times the second. */
static void column(const struct data *data)
{
    read_column(data, 0);
}

static void sampled_column(const struct data *data)
{
    read_column(data, 37);
}

/* Arithmetic */

#define TEN(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)
#define START(i) __typeof__(half) x##i = half;
#define STEP(i)                                                                                    \
    x##i = x##i * half + half;                                                                     \
    KEEP(x##i);

AVX512 static void fma_avx512(const struct data *data)
{
    __m512d half = _mm512_set1_pd(data->b[0] / 2);
    TEN(START)
    for (size_t i = 0, n = data->n; i < n; i++) {
        TEN(STEP)
    }
}

__attribute__((target("fma"))) static void fma_avx2(const struct data *data)
{
    __m256d half = _mm256_set1_pd(data->b[0] / 2);
    TEN(START)
    for (size_t i = 0, n = data->n; i < n; i++) {
        TEN(STEP)
    }
}

WIDEST static void fma_scalar(const struct data *data)
{
    double half = data->b[0] / 2;
    TEN(START)
    for (size_t i = 0, n = data->n; i < n; i++) {
        TEN(STEP)
    }
}

WIDEST static void chain(const struct data *data)
{
    double half = data->b[0] / 2;
    START(0)
    for (size_t i = 0, n = data->n; i < n; i++) {
        STEP(0)
    }
}

WIDEST static void divide(const struct data *data)
{
    double *restrict a = data->a;
    const double *restrict b = data->b, *restrict c = data->c;
    for (size_t i = 0, n = data->n; i < n; i++)
        a[i] = b[i] / (c[i] + 2);
}

static void page_faults(const struct data *data)
{
    size_t size = data->n * sizeof(double);
    madvise(data->a, size, MADV_NOHUGEPAGE);
    madvise(data->a, size, MADV_DONTNEED);
    for (size_t i = 0; i < data->n; i += PAGE_ELEMENTS)
        data->a[i] = data->b[0] + 1;
}

#define KERNEL(name, layout)                                                                       \
    {                                                                                              \
#name, name, layout                                                                        \
    }

const struct kernel kernels[] = {
    KERNEL(triad, VECTORS),
    KERNEL(triad_nt, VECTORS),
    KERNEL(sum, VECTORS),
    KERNEL(copy, VECTORS),
    KERNEL(rep_movs, VECTORS),
    KERNEL(rep_stos_backward, VECTORS),
    KERNEL(repne_scas, VECTORS),
    KERNEL(masked_avx2, VECTORS),
    KERNEL(masked_avx512, VECTORS),
    KERNEL(expand_avx512, VECTORS),
    KERNEL(gather_avx2, INDEXED_LINES),
    KERNEL(scatter_avx512, INDEXED_LINES),
    KERNEL(spmv, INDEXED_ELEMENTS),
    KERNEL(chase, INDEXED_LINES),
    KERNEL(stencil, SQUARES),
    KERNEL(gemm_naive, SQUARES),
    KERNEL(gemm_blocked, SQUARES),
    KERNEL(transpose, SQUARES),
    KERNEL(column, PAGES),
    KERNEL(sampled_column, PAGES),
    KERNEL(fma_avx512, VECTORS),
    KERNEL(fma_avx2, VECTORS),
    KERNEL(fma_scalar, VECTORS),
    KERNEL(chain, VECTORS),
    KERNEL(divide, VECTORS),
    KERNEL(page_faults, VECTORS),
    {0},
};
