/* Event lists, and the weighing of supplied counts. */
#include "harness.h"

#include "families.h"

#include <stdio.h>
#include <string.h>

TEST(weights_multiply_and_add)
{
    struct event_list list = {0};
    struct reason why;
    assert_true(event_list_parse(&list, " a:B*2 , c ,d * 0.25\r\n", QUANTITY_FLOPS, &why));
    assert_true(event_list_parse(&list, "c*64,e*.5", QUANTITY_BYTES, &why));
    assert_int_equal(list.count, 4);
    assert_string_equal(list.events[0].name, "a:B");
    struct work work = event_list_weigh(&list, (uint64_t[]){1000, 100, 40, 6});
    assert_int_equal(work.flops, 2000 + 100 + 10);
    assert_int_equal(work.bytes, 6400 + 3);
}

TEST(large_counts_stay_exact)
{
    struct event_list list = {0};
    struct reason why;
    assert_true(event_list_parse(&list, "a*16", QUANTITY_FLOPS, &why));
    assert_int_equal(event_list_weigh(&list, (uint64_t[]){(1ULL << 58) + 1}).flops,
                     (1ULL << 62) + 16);
}

TEST(malformed_lists_are_refused)
{
    static const char *const lists[] = {"a*",
                                        "a*x",
                                        "a*-1",
                                        "a*0",
                                        "*2",
                                        "a,,b",
                                        "a*2*3",
                                        "a b",
                                        "a,",
                                        "a*99999999999999999999999",
                                        "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        struct event_list list = {0};
        struct reason why;
        if (event_list_parse(&list, lists[i], QUANTITY_FLOPS, &why))
            fail_msg("\"%s\" was accepted", lists[i]);
    }
}

/* libpfm on x86 knows no Arm events, so this family can't be tested through PAPI. */
static struct event_list arm_events(unsigned sve_bits)
{
    struct event_list list = {0};
    struct reason why;
    const struct family *arm = papi_families;
    while (!strstr(arm->flops[0].name, "FP_FIXED_OPS_SPEC"))
        arm++;
    assert_true(family_add_events(arm, QUANTITY_FLOPS, sve_bits, &list, &why));
    assert_true(family_add_events(arm, QUANTITY_BYTES, sve_bits, &list, &why));
    return list;
}

enum { FIXED_ELEMENTS, SVE_ELEMENTS, SCALAR, NEON, LOADS, STORES, ARM_EVENTS };

TEST(sve_operations_scale_with_the_vector_length)
{
    for (unsigned bits = 128; bits <= 512; bits *= 2) {
        struct event_list list = arm_events(bits);
        uint64_t counts[ARM_EVENTS] = {7, 1000, [LOADS] = 20, [STORES] = 10};
        assert_int_equal(event_list_weigh(&list, counts).flops, 7 + 1000 * bits / 128);
        assert_int_equal(event_list_weigh(&list, counts).bytes, 30 * bits / 8);
    }
}

/* A triad on 1,000 doubles does 2 flops and moves 24 bytes for each. */
TEST(a_triad_on_arm_weighs_the_same_in_scalar_code_and_in_neon)
{
    struct event_list list = arm_events(256);
    const uint64_t triads[][ARM_EVENTS] = {
        {[FIXED_ELEMENTS] = 2000, [SCALAR] = 1000, [LOADS] = 2000, [STORES] = 1000},
        {[FIXED_ELEMENTS] = 2000, [NEON] = 500, [LOADS] = 1000, [STORES] = 500},
    };
    for (size_t i = 0; i < COUNT_OF(triads); i++) {
        assert_int_equal(event_list_weigh(&list, triads[i]).flops, 2 * 1000);
        assert_int_equal(event_list_weigh(&list, triads[i]).bytes, 24 * 1000);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_multiply_and_add),
        cmocka_unit_test(large_counts_stay_exact),
        cmocka_unit_test(malformed_lists_are_refused),
        cmocka_unit_test(sve_operations_scale_with_the_vector_length),
        cmocka_unit_test(a_triad_on_arm_weighs_the_same_in_scalar_code_and_in_neon),
    };
    return RUN_TESTS(tests, argc, argv);
}
