/* What the interface promises beyond MPI's own answers. */
#include "targets.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static mpid_process_handle_t *odd_zoo(void)
{
    return attach_to(start_zoo("init odd wait").pid);
}

TEST(a_negative_extent_gives_the_bounds_of_the_standard)
{
    int64_t lb, ub, true_lb, true_ub;
    assert_success(mpid_type_query_bounds(type_named(odd_zoo(), "negative extent"), &lb, &ub,
                                          &true_lb, &true_ub));
    assert_true(lb == -12 && ub - lb == 9 && true_lb == -18 && true_ub - true_lb == 22);
}

#define PAIR(name, first_name, first_type, second_name, second_type)                               \
    {                                                                                              \
        name, {first_name, second_name},                                                           \
            offsetof(                                                                              \
                struct {                                                                           \
                    first_type a;                                                                  \
                    second_type b;                                                                 \
                },                                                                                 \
                b)                                                                                 \
    }

TEST(pair_types_show_their_members_and_their_gap)
{
    const struct {
        const char *name, *members[2];
        int64_t offset;
    } pairs[] = {
        PAIR("MPI_FLOAT_INT", "MPI_FLOAT", float, "MPI_INT", int),
        PAIR("MPI_DOUBLE_INT", "MPI_DOUBLE", double, "MPI_INT", int),
        PAIR("MPI_LONG_INT", "MPI_LONG", long, "MPI_INT", int),
        PAIR("MPI_SHORT_INT", "MPI_SHORT", short, "MPI_INT", int),
        PAIR("MPI_LONG_DOUBLE_INT", "MPI_LONG_DOUBLE", long double, "MPI_INT", int),
        PAIR("MPI_2INT", "MPI_INT", int, "MPI_INT", int),
        PAIR("MPI_2INTEGER", "MPI_INTEGER", int, "MPI_INTEGER", int),
        PAIR("MPI_2REAL", "MPI_REAL", float, "MPI_REAL", float),
        PAIR("MPI_2DOUBLE_PRECISION", "MPI_DOUBLE_PRECISION", double, "MPI_DOUBLE_PRECISION",
             double),
    };
    mpid_process_handle_t *process = odd_zoo();
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        int64_t integers[3], addresses[2];
        mpid_address_t members[2];
        enum mpid_combiner combiner;
        mpid_type_handle_t *pair = type_named(process, pairs[i].name);
        assert_success(mpid_type_query_combiner_kind(pair, &combiner));
        assert_success(mpid_type_query_combiner(pair, 3, 2, 2, integers, addresses, members, NULL));
        assert_int_equal(combiner, MPID_COMBINER_STRUCT);
        assert_true(integers[0] == 2 && integers[1] == 1 && integers[2] == 1);
        assert_true(addresses[0] == 0 && addresses[1] == pairs[i].offset);
        for (int m = 0; m < 2; m++)
            assert_int_equal(members[m], c_handle_of(type_named(process, pairs[i].members[m])));
    }
}

TEST(the_map_gives_kinds_and_languages)
{
    static const struct {
        const char *name;
        unsigned kind;
    } expected[] = {
        {"MPI_INT", 0x101},        {"MPI_UINT64_T", 0x102}, {"MPI_DOUBLE", 0x104},
        {"MPI_C_COMPLEX", 0x108},  {"MPI_INTEGER", 0x201},  {"MPI_REAL8", 0x204},
        {"MPI_DOUBLE_INT", 0x110}, {"MPI_2REAL", 0x210},    {"MPI_BYTE", 0x302},
    };
    mpid_name_map_t *map;
    int64_t count;
    size_t found = 0;
    assert_success(mpid_type_query_predefined_map(odd_zoo(), &map, &count));
    for (int64_t i = 0; i < count; i++)
        for (size_t e = 0; e < COUNT_OF(expected); e++)
            found +=
                strcmp(map[i].map_name, expected[e].name) == 0 && map[i].kind == expected[e].kind;
    assert_int_equal(found, COUNT_OF(expected));
}

TEST(a_subarrays_constructor_has_the_documented_items)
{
    static const mpid_dict_item expected[] = {
        {mpid_attr_ndims, mpid_int, 1, NULL},
        {mpid_attr_arr_of_sizes, mpid_int_arr, 2, NULL},
        {mpid_attr_arr_of_subsizes, mpid_int_arr, 2, NULL},
        {mpid_attr_arr_of_starts, mpid_int_arr, 2, NULL},
        {mpid_order, mpid_int, 1, NULL},
        {mpid_oldtype, mpid_dtype, 1, NULL},
        {mpid_attr_end, 0, 0, NULL},
    };
    mpid_dict_item *items;
    mpid_process_handle_t *process = odd_zoo();
    assert_success(mpid_type_query_constructor(type_named(process, "subarray"), &items));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_true(items[i].attr == expected[i].attr && items[i].type == expected[i].type &&
                    items[i].len == expected[i].len);
    assert_int_equal(*(int64_t *)items[1].value, 5);
    assert_int_equal(*(int64_t *)items[4].value, MPID_ORDER_C);
    assert_int_equal(*(mpid_address_t *)items[5].value,
                     c_handle_of(type_named(process, "MPI_INT")));

    assert_success(mpid_type_query_constructor(type_named(process, "undefined range"), &items));
    assert_int_equal(*(int64_t *)items[1].value, MPID_UNDEFINED);
    assert_success(mpid_type_query_constructor(type_named(process, "MPI_INT"), &items));
    assert_int_equal(items[0].attr, mpid_attr_end);
}

static bool is_contiguous(mpid_process_handle_t *process, const char *name)
{
    enum mpid_type_info_bitmap_t flags;
    assert_success(mpid_type_query_basic(type_named(process, name), NULL, &flags, NULL, NULL, NULL,
                                         NULL, NULL, NULL, NULL));
    return flags & MPID_TYPE_INFO_CONTIGUOUS;
}

TEST(only_types_without_gaps_are_contiguous)
{
    mpid_process_handle_t *process = odd_zoo();
    assert_true(is_contiguous(process, "MPI_INT") && is_contiguous(process, "five ints"));
    assert_false(is_contiguous(process, "MPI_SHORT_INT") ||
                 is_contiguous(process, "MPI_DOUBLE_INT") || is_contiguous(process, "filetype") ||
                 is_contiguous(process, "backwards"));
}

TEST(a_renamed_predefined_type_has_both_names)
{
    mpid_process_handle_t *process = odd_zoo();
    assert_int_equal(c_handle_of(type_named(process, "letter")),
                     c_handle_of(type_named(process, "MPI_CHAR")));
}

TEST(thousands_of_levels_can_be_followed)
{
    int levels = 0;
    int64_t children = 1;
    mpid_type_handle_t *type = type_named(odd_zoo(), "deep");
    for (; children == 1; levels++) {
        mpid_type_handle_t *parent = type;
        assert_success(mpid_type_query_combiner(parent, 0, 0, 1, NULL, NULL, NULL, &type));
        assert_success(mpid_type_query_envelope(type, NULL, NULL, &children));
        mpid_type_handle_free(parent);
    }
    assert_int_equal(levels, 5000);
}

TEST(arrays_may_be_too_large_but_not_too_small)
{
    enum { INTEGERS = 100002 };
    static int64_t integers[INTEGERS + 1];
    mpid_address_t child;
    mpid_type_handle_t *wide = type_named(odd_zoo(), "wide");
    assert_outcome(mpid_type_query_combiner(wide, INTEGERS - 1, 0, 1, integers, NULL, &child, NULL),
                   MPID_ERR_TOO_SMALL, "100002 integers");
    assert_outcome(mpid_type_query_combiner(wide, INTEGERS, 0, 0, integers, NULL, &child, NULL),
                   MPID_ERR_TOO_SMALL, "1 datatypes");
    assert_int_equal(integers[0], 0);
    assert_success(
        mpid_type_query_combiner(wide, INTEGERS + 1, 0, 1, integers, NULL, &child, NULL));
    for (int64_t i = 2; i < INTEGERS; i++)
        assert_int_equal(integers[i], 3 * (i - 2));
    assert_int_equal(integers[INTEGERS], 0);
}

TEST(any_output_may_be_null)
{
    pid_t pid = start_zoo("init make wait").pid;
    assert_success(mpid_process_attach(pid, NULL));
    mpid_process_handle_t *process = attach_to(pid);
    mpid_type_handle_t *type = type_named(process, "latest");
    assert_success(mpid_type_query(process, c_handle_of(type), MPID_TYPE_LANG_C, NULL));
    assert_success(mpid_type_query_by_name(process, "MPI_INT", NULL));
    assert_success(mpid_type_list(process, NULL, NULL));
    assert_success(mpid_type_query_predefined_map(process, NULL, NULL));
    assert_success(
        mpid_type_query_basic(type, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL));
    assert_success(mpid_type_query_bounds(type, NULL, NULL, NULL, NULL));
    assert_success(mpid_type_query_combiner_kind(type, NULL));
    assert_success(mpid_type_query_envelope(type, NULL, NULL, NULL));
    assert_success(mpid_type_query_combiner(type, 0, 0, 0, NULL, NULL, NULL, NULL));
    assert_success(mpid_type_query_constructor(type, NULL));
}

TEST(bad_arguments_are_refused)
{
    mpid_process_handle_t *process = odd_zoo();
    uint64_t handle = c_handle_of(type_named(process, "MPI_INT"));
    assert_success(mpid_ext_type_query(process, &handle, sizeof handle, MPID_TYPE_LANG_C, NULL));
    assert_outcome(mpid_ext_type_query(process, &handle, 2, MPID_TYPE_LANG_C, NULL),
                   MPID_ERR_BAD_ARGUMENT, "4 or 8");
    assert_outcome(mpid_type_query(process, handle, 0, NULL), MPID_ERR_BAD_ARGUMENT, "language");
    assert_outcome(mpid_type_query(NULL, handle, MPID_TYPE_LANG_C, NULL), MPID_ERR_BAD_ARGUMENT,
                   "NULL");
    assert_outcome(mpid_type_query_by_name(process, "", NULL), MPID_ERR_BAD_ARGUMENT, "empty");
    assert_outcome(mpid_type_query_envelope(NULL, NULL, NULL, NULL), MPID_ERR_BAD_ARGUMENT, "NULL");
    assert_outcome(mpid_process_create(&(mpid_callbacks_t){.version = 99}, NULL, NULL),
                   MPID_ERR_UNSUPPORTED, "version 99");
    assert_outcome(mpid_process_create(&(mpid_callbacks_t){.version = 1}, NULL, NULL),
                   MPID_ERR_BAD_ARGUMENT, "read_memory");
}

TEST(what_is_no_datatype_is_not_guessed_at)
{
    /* MPI_COMM_WORLD, MPI_INT with the wrong size, unused places, and values with too many bits. */
    static const uint64_t handles[] = {
        0,          42,         0x44000000,  0x4c000805,     0x4c0004ff, 0x8c000fff,
        0xcc000fff, 0xcfff0000, 0x14c000405, 0x7ffd4c000405, UINT64_MAX};
    mpid_process_handle_t *process = attach_to(start_zoo("init random 1 20 wait").pid);
    for (size_t i = 0; i < COUNT_OF(handles); i++)
        assert_outcome(mpid_type_query(process, handles[i], MPID_TYPE_LANG_C, NULL),
                       MPID_ERR_NOT_FOUND, "not a datatype");
    assert_outcome(
        mpid_type_query(process, is_open_mpi() ? 0 : 0x0c000000, MPID_TYPE_LANG_FORTRAN, NULL),
        MPID_ERR_NOT_FOUND, "MPI_DATATYPE_NULL");
    assert_outcome(mpid_type_query_by_name(process, "nobody", NULL), MPID_ERR_NOT_FOUND,
                   "named \"nobody\"");
}

TEST(a_debugger_can_follow_a_whole_run)
{
    mpid_process_handle_t *process;
    struct zoo zoo = start_zoo("wait init make wait free wait finalize wait");
    assert_success(mpid_process_open_running(zoo.pid, &process));
    assert_outcome(mpid_type_list(process, NULL, NULL), MPID_ERR_NOT_INITIALIZED,
                   "has not called MPI_Init");

    continue_zoo(&zoo);
    assert_success(mpid_process_drop_caches(process));
    mpid_type_handle_t *type = type_named(process, "latest");
    mpid_address_t handle = c_handle_of(type);

    continue_zoo(&zoo);
    assert_success(mpid_process_drop_caches(process));
    assert_outcome(mpid_type_query_envelope(type, NULL, NULL, NULL), MPID_ERR_STALE,
                   "query it again");
    assert_outcome(mpid_type_query(process, handle, MPID_TYPE_LANG_C, NULL), MPID_ERR_NOT_FOUND,
                   "freed");

    continue_zoo(&zoo);
    assert_success(mpid_process_drop_caches(process));
    assert_outcome(mpid_type_list(process, NULL, NULL), MPID_ERR_NOT_INITIALIZED, "MPI_Finalize");
    assert_success(mpid_process_free(process));
    assert_outcome(mpid_type_query_bounds(type, NULL, NULL, NULL, NULL), MPID_ERR_STALE, "closed");
    assert_success(mpid_type_handle_free(type));
}

TEST(types_that_only_other_types_hold_are_listed_as_freed)
{
    mpid_address_t *handles;
    int64_t count;
    mpid_process_handle_t *process = attach_to(start_zoo("init chain wait").pid);
    assert_success(mpid_type_list_freed(process, &handles, &count));
    assert_int_equal(count, 2);
    for (int64_t i = 0; i < count; i++) {
        char *name;
        mpid_type_handle_t *type;
        assert_success(mpid_type_query(process, handles[i], MPID_TYPE_LANG_C, &type));
        assert_success(
            mpid_type_query_basic(type, &name, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL));
        assert_string_equal(name, "freed");
    }
}

TEST(a_target_that_dies_between_two_queries_gives_errors)
{
    setenv("MPIDBG_CACHE", "off", 1);
    pid_t pid = start_zoo("init make wait").pid;
    mpid_comm_handle_t *world;
    int *members;
    mpid_process_handle_t *process = attach_to(pid);
    mpid_type_handle_t *type = type_named(process, "latest");
    assert_success(mpid_comm_query_by_name(process, "MPI_COMM_WORLD", &world));
    kill(pid, SIGKILL);
    for (int tries = 0; tries < 1000 && mpid_type_query(process, c_handle_of(type),
                                                        MPID_TYPE_LANG_C, NULL) == MPID_SUCCESS;
         tries++)
        sleep_ms(10);
    assert_outcome(mpid_type_query_typemap(type, NULL), MPID_ERR_READ, "can't read");
    assert_int_not_equal(mpid_comm_query_procs(world, NULL, &members, NULL, NULL), MPID_SUCCESS);
    /* An empty list would be a lie. */
    assert_int_not_equal(mpid_type_list(process, NULL, NULL), MPID_SUCCESS);
    assert_int_not_equal(mpid_comm_list(process, NULL, NULL), MPID_SUCCESS);
    assert_success(mpid_process_free(process));
    mpid_type_handle_free(type);
    mpid_comm_handle_free(world);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_negative_extent_gives_the_bounds_of_the_standard),
        cmocka_unit_test(pair_types_show_their_members_and_their_gap),
        cmocka_unit_test(the_map_gives_kinds_and_languages),
        cmocka_unit_test(a_subarrays_constructor_has_the_documented_items),
        cmocka_unit_test(only_types_without_gaps_are_contiguous),
        cmocka_unit_test(a_renamed_predefined_type_has_both_names),
        cmocka_unit_test(thousands_of_levels_can_be_followed),
        cmocka_unit_test(arrays_may_be_too_large_but_not_too_small),
        cmocka_unit_test(any_output_may_be_null),
        cmocka_unit_test(bad_arguments_are_refused),
        cmocka_unit_test(what_is_no_datatype_is_not_guessed_at),
        cmocka_unit_test(a_debugger_can_follow_a_whole_run),
        cmocka_unit_test(types_that_only_other_types_hold_are_listed_as_freed),
        cmocka_unit_test(a_target_that_dies_between_two_queries_gives_errors),
    };
    return RUN_TESTS(tests, argc, argv);
}
