/* One thread's counts, for code whose every instruction is known. */
#include "counting.h"

#include <immintrin.h>
#include <stdlib.h>
#include <string.h>

static char from[1 << 16], to[1 << 16];
static unsigned long amount;

/* What `task` adds when `amount` goes from `less` to `more`. */
static struct row growth(void (*task)(void), unsigned long less, unsigned long more)
{
    amount = less;
    /* The first run goes the long way through the procedure linkage table. */
    count(task);
    struct row before = count(task);
    amount = more;
    struct row after = count(task);
    assert_exact(before, before.flops);
    after.flops -= before.flops;
    after.bytes -= before.bytes;
    return after;
}

static void assert_work(struct row row, unsigned long flops, unsigned long bytes)
{
    assert_exact(row, flops);
    assert_int_equal(row.bytes, bytes);
}

static void nothing(void)
{
}

TEST(the_sampler_does_not_count_itself)
{
    for (int i = 0; i < 2; i++) {
        struct row row = count(nothing);
        assert_exact(row, 0);
        assert_in_range(row.bytes, 16, 160);
    }
}

/* Leaves by a different exit for each length, and takes a branch in every third round. */
static void uneven_loop(void)
{
    unsigned long rounds = amount, third = 3;
    __asm__ volatile("1: addsd (%2), %%xmm15\n"
                     "dec %1\n"
                     "jz 3f\n"
                     "2: dec %0\n"
                     "jnz 1b\n"
                     "jmp 4f\n"
                     "3: mov $3, %1\n"
                     "mulpd %%xmm15, %%xmm15\n"
                     "jmp 2b\n"
                     "4:"
                     : "+r"(rounds), "+r"(third)
                     : "r"(from)
                     : "xmm15", "cc");
}

static void even_loop(void)
{
    do_flops(amount);
}

TEST(a_loop_is_counted_wherever_it_ends)
{
    for (unsigned long rounds = 2; rounds < 40; rounds++) {
        assert_work(growth(even_loop, 1, rounds), rounds - 1, 0);
        assert_work(growth(uneven_loop, 1, rounds), rounds - 1 + rounds / 3 * 2, 8 * (rounds - 1));
    }
}

static void short_branches(void)
{
    unsigned long rounds = amount;
    __asm__ volatile("jrcxz 2f\n"
                     "1: addsd %%xmm15, %%xmm15\n"
                     "loop 1b\n"
                     "2:"
                     : "+c"(rounds)
                     :
                     : "xmm15");
}

TEST(branches_with_no_long_form_are_followed)
{
    assert_work(growth(short_branches, 0, 77), 77, 0);
}

static void copy_string(void)
{
    void *source = from, *destination = to;
    unsigned long length = amount;
    __asm__ volatile("rep movsq" : "+S"(source), "+D"(destination), "+c"(length) : : "memory");
}

static void search_string(void)
{
    void *text = from;
    unsigned long limit = sizeof from;
    from[amount] = 1;
    __asm__ volatile("repne scasb" : "+D"(text), "+c"(limit) : "a"(1) : "memory", "cc");
    from[amount] = 0;
}

TEST(strings_count_by_their_length)
{
    assert_work(growth(copy_string, 0, 1000), 0, 16000);
    assert_work(growth(search_string, 10, 510), 0, 500);
}

__attribute__((target("avx2"))) static void use_sign_masks(void)
{
    __m256i bits = _mm256_set_epi64x(8, 4, 2, 1);
    __m256i mask = _mm256_cmpeq_epi64(_mm256_set1_epi64x((long long)amount) & bits, bits);
    /* Clang would load all of an array that it knows. */
    double *source = (double *)from;
    __asm__("" : "+r"(source));
    __m256d value = _mm256_maskload_pd(source, mask);
    value = _mm256_mask_i64gather_pd(value, (double *)from, bits, _mm256_castsi256_pd(mask), 8);
    _mm256_maskstore_pd((double *)to, mask, value);
}

TEST(avx2_masks_and_gathers_count_their_active_lanes)
{
    if (!__builtin_cpu_supports("avx2"))
        skip_because("the processor has no AVX2");
    for (unsigned mask = 1; mask < 16; mask++)
        assert_work(growth(use_sign_masks, 0, mask), 0, 24UL * __builtin_popcount(mask));
}

__attribute__((target("avx512f,avx512bw"))) static void use_mask_registers(void)
{
    __asm__ volatile("kmovq %0, %%k1\n"
                     "vfmadd231pd (%1), %%zmm1, %%zmm0%{%%k1%}\n"
                     "vmovdqu8 %%zmm0, (%2)%{%%k1%}\n"
                     "vpxord %%zmm1, %%zmm1, %%zmm1\n"
                     "vgatherdps (%1, %%zmm1, 4), %%zmm0%{%%k1%}"
                     :
                     : "r"(amount), "r"(from), "r"(to)
                     : "xmm0", "xmm1", "k1", "memory");
}

TEST(avx512_masks_and_gathers_count_their_active_lanes)
{
    if (!__builtin_cpu_supports("avx512bw"))
        skip_because("the processor has no AVX-512");
    const unsigned long masks[] = {1, 0xa5, 0xff00, 0x8000000100018003, ~0UL};
    for (size_t i = 0; i < COUNT_OF(masks); i++) {
        unsigned long doubles = __builtin_popcountl(masks[i] & 0xff),
                      floats = __builtin_popcountl(masks[i] & 0xffff);
        assert_work(growth(use_mask_registers, 0, masks[i]), 2 * doubles,
                    8 * doubles + __builtin_popcountl(masks[i]) + 4 * floats);
    }
}

TEST(an_outer_region_includes_its_inner_ones)
{
    init_exact();
    void *outer = roofline_sampling_start(0, 123, 456);
    do_flops(1);
    for (int i = 0; i < 1000; i++) {
        void *inner = roofline_sampling_start(0, -1, 0);
        do_flops(100);
        roofline_sampling_stop(inner, "inner");
    }
    do_flops(10);
    roofline_sampling_stop(outer, "outer");
    do_flops(5000);
    struct row *rows = finish_with_rows(1001);
    assert_exact(rows[999], 100);
    assert_exact(rows[1000], 100011);
    /* Writing a thousand rows would be far more. */
    assert_in_range(rows[1000].bytes, 16000, 200000);
}

TEST(a_region_that_gets_no_stop_does_not_go_on_counting)
{
    init_exact();
    roofline_sampling_start(0, 0, 0);
    roofline_sampling_start(1, 0, 0);
    assert_true(runs_from_cache());
    roofline_sampling_fini();
    assert_int_equal(times_said("before 2 region(s) were stopped"), 1);
    assert_false(runs_from_cache());
}

TEST(best_counts_exactly_where_papi_does_not_count)
{
    setenv("ROOFLINE_COUNTERS", "papi", 1);
    roofline_sampling_init(TABLE, 0, ROOFLINE_MACHINE);
    sample_once(1, 1, "papi");
    bool has_papi = strcmp(finish_with_rows(1)->type, "PAPI") == 0;
    unsetenv("ROOFLINE_COUNTERS");
    setenv("OMPI_ROOFLINE_COUNTERS", "best", 1);
    roofline_sampling_init(TABLE, 0, ROOFLINE_MACHINE);
    sample_once(1, 1, "best");
    assert_string_equal(finish_with_rows(1)->type, has_papi ? "PAPI" : "EXACT");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sampler_does_not_count_itself),
        cmocka_unit_test(a_loop_is_counted_wherever_it_ends),
        cmocka_unit_test(branches_with_no_long_form_are_followed),
        cmocka_unit_test(strings_count_by_their_length),
        cmocka_unit_test(avx2_masks_and_gathers_count_their_active_lanes),
        cmocka_unit_test(avx512_masks_and_gathers_count_their_active_lanes),
        cmocka_unit_test(an_outer_region_includes_its_inner_ones),
        cmocka_unit_test(a_region_that_gets_no_stop_does_not_go_on_counting),
        cmocka_unit_test(best_counts_exactly_where_papi_does_not_count),
    };
    return RUN_TESTS(tests, argc, argv);
}
