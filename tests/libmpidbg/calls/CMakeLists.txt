add_executable(mpidbg_describe describe.c)
target_link_libraries(mpidbg_describe PRIVATE mpidbg::mpidbg hpcprobes_common)

# The tests compile these with each MPI's wrapper. This shows them to the linter.
add_library(mpidbg_call_jobs OBJECT EXCLUDE_FROM_ALL busy.c detours.c queues.c waits.c)
target_link_libraries(mpidbg_call_jobs PRIVATE MPI::MPI_C)

add_pytest_for_each_mpi(calls test_calls.py PROCESSORS 2)
add_pytest_for_each_mpi(queues test_queues.py PROCESSORS 2)
