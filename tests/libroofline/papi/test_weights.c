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

/* libpfm on x86 knows no Arm events, so this family can't be tested through PAPI as the others are.
 */
TEST(sve_operations_scale_with_the_vector_length)
{
    const struct family *arm = papi_families;
    while (strcmp(arm->flops[0].name, "FP_FIXED_OPS_SPEC") != 0)
        arm++;
    for (unsigned bits = 128; bits <= 512; bits *= 2) {
        struct event_list list = {0};
        struct reason why;
        assert_true(family_add_events(arm, QUANTITY_FLOPS, bits, &list, &why));
        assert_true(family_add_events(arm, QUANTITY_BYTES, bits, &list, &why));
        assert_int_equal(event_list_weigh(&list, (uint64_t[]){7, 1000, 0, 0}).flops,
                         7 + 1000 * bits / 128);
        assert_int_equal(event_list_weigh(&list, (uint64_t[]){0, 1000, 20, 10}).bytes,
                         30 * bits / 8);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_multiply_and_add),
        cmocka_unit_test(large_counts_stay_exact),
        cmocka_unit_test(malformed_lists_are_refused),
        cmocka_unit_test(sve_operations_scale_with_the_vector_length),
    };
    return RUN_TESTS(tests, argc, argv);
}
