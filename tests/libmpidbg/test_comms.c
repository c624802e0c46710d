/* What the communicator queries promise. Jobs of several ranks are in tests/tools/mpidbg. */
#include "targets.h"

static mpid_comm_handle_t *comm_named(mpid_process_handle_t *process, const char *name)
{
    mpid_comm_handle_t *comm;
    assert_success(mpid_comm_query_by_name(process, name, &comm));
    return comm;
}

static mpid_address_t handle_of(mpid_comm_handle_t *comm)
{
    mpid_address_t handle;
    assert_success(mpid_comm_query_basic(comm, NULL, NULL, NULL, NULL, NULL, &handle));
    mpid_comm_handle_free(comm);
    return handle;
}

TEST(each_listed_communicator_is_found_in_both_languages)
{
    mpid_address_t *handles;
    int64_t count, fortran;
    mpid_process_handle_t *process = attach_to(start_zoo("init comms wait").pid);
    assert_success(mpid_comm_list(process, &handles, &count));
    assert_true(count > 30);
    assert_int_equal(handles[0], handle_of(comm_named(process, "MPI_COMM_WORLD")));
    for (int64_t i = 0; i < count; i++) {
        mpid_comm_handle_t *comm;
        assert_success(mpid_comm_query(process, handles[i], MPID_TYPE_LANG_C, &comm));
        assert_success(mpid_comm_query_basic(comm, NULL, NULL, NULL, NULL, &fortran, NULL));
        mpid_comm_handle_free(comm);
        assert_success(
            mpid_comm_query(process, (langHandle)fortran, MPID_TYPE_LANG_FORTRAN, &comm));
        assert_int_equal(handle_of(comm), handles[i]);
    }
    mpid_free(handles);
    mpid_process_free(process);
}

TEST(a_renamed_predefined_communicator_has_both_names)
{
    mpid_process_handle_t *process = attach_to(start_zoo("init comms wait").pid);
    assert_int_equal(handle_of(comm_named(process, "renamed self")),
                     handle_of(comm_named(process, "MPI_COMM_SELF")));
    mpid_process_free(process);
}

TEST(an_unnamed_communicator_is_found_by_the_name_in_open_mpis_messages)
{
    mpid_comm_handle_t *comm = NULL;
    char *name;
    int64_t fortran_handle;
    mpid_process_handle_t *process = attach_to(start_zoo("init comms wait").pid);
    /* The zoo's first two are a duplicate, and a split in the place of one that it freed. */
    int error = mpid_comm_query_by_name(process, "MPI COMMUNICATOR 4 SPLIT FROM 0", &comm);
    if (error)
        error = mpid_comm_query_by_name(process, "MPI COMM 4 SPLIT FROM 0", &comm);
    assert_int_equal(error, is_open_mpi() ? MPID_SUCCESS : MPID_ERR_NOT_FOUND);
    if (error)
        return;
    assert_success(mpid_comm_query_basic(comm, &name, NULL, NULL, NULL, &fortran_handle, NULL));
    assert_string_equal(name, "");
    assert_int_equal(fortran_handle, 4);
}

TEST(what_is_no_communicator_is_not_guessed_at)
{
    mpid_process_handle_t *process = attach_to(start_zoo("init comms wait").pid);
    const uint64_t handles[] = {
        0,          42,          0x44000002, 0x84000fff,
        0xc7ff0000, 0x144000000, UINT64_MAX, c_handle_of(type_named(process, "MPI_INT"))};
    for (size_t i = 0; i < COUNT_OF(handles); i++)
        assert_outcome(mpid_comm_query(process, handles[i], MPID_TYPE_LANG_C, NULL),
                       MPID_ERR_NOT_FOUND, "not a communicator");
    assert_outcome(
        mpid_comm_query(process, is_open_mpi() ? 2 : 0x04000000, MPID_TYPE_LANG_FORTRAN, NULL),
        MPID_ERR_NOT_FOUND, "MPI_COMM_NULL");
    assert_outcome(mpid_comm_query_by_name(process, "nobody", NULL), MPID_ERR_NOT_FOUND, "nobody");
    assert_outcome(mpid_comm_query(process, 0, 0, NULL), MPID_ERR_BAD_ARGUMENT, "language");
    assert_outcome(mpid_comm_query_topo(NULL, NULL), MPID_ERR_BAD_ARGUMENT, "NULL");
}

TEST(outputs_may_be_null_and_handles_go_stale)
{
    int count, *remote = &count;
    mpid_process_handle_t *process = attach_to(start_zoo("init comms wait").pid);
    mpid_comm_handle_t *grid = comm_named(process, "grid");
    assert_success(mpid_comm_list(process, NULL, NULL));
    assert_success(mpid_comm_query_basic(grid, NULL, NULL, NULL, NULL, NULL, NULL));
    assert_success(mpid_comm_query_topo(grid, NULL));
    assert_success(mpid_comm_query_procs(grid, NULL, NULL, &count, &remote));
    assert_true(count == 0 && !remote);
    assert_success(mpid_process_free(process));
    assert_outcome(mpid_comm_query_procs(grid, NULL, NULL, NULL, NULL), MPID_ERR_STALE, "closed");
    assert_success(mpid_comm_handle_free(grid));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_listed_communicator_is_found_in_both_languages),
        cmocka_unit_test(a_renamed_predefined_communicator_has_both_names),
        cmocka_unit_test(an_unnamed_communicator_is_found_by_the_name_in_open_mpis_messages),
        cmocka_unit_test(what_is_no_communicator_is_not_guessed_at),
        cmocka_unit_test(outputs_may_be_null_and_handles_go_stale),
    };
    return RUN_TESTS(tests, argc, argv);
}
