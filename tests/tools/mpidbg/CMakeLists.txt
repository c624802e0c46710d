find_package(Jansson QUIET)
if(Jansson_FOUND)
  add_pytest(tools.mpidbg_snapshots test_why_snapshots.py)
  add_pytest(tools.mpidbg_saved test_saved.py QUICK)
else()
  add_skipped_test(tools.mpidbg_snapshots "needs Jansson")
  add_skipped_test(tools.mpidbg_saved "needs Jansson")
endif()

if(NOT MPI_C_FOUND)
  add_skipped_test(tools.mpidbg "needs an MPI")
  return()
endif()

# The build's own MPI is the first.
get_property(mpis GLOBAL PROPERTY tested_mpis)
if(mpis MATCHES "^mpich")
  add_pytest(tools.mpidbg test_mpidbg.py)
else()
  add_skipped_test(tools.mpidbg "needs a build with MPICH")
endif()

add_pytest_for_each_mpi(comms_program test_comms.py PROCESSORS 2)
add_pytest_for_each_mpi(finalize test_finalize.py QUICK)
add_pytest_for_each_mpi(listings test_listings.py PROCESSORS 2)
add_pytest_for_each_mpi(match_program test_match.py)
add_pytest_for_each_mpi(gdb test_gdb.py)
add_pytest_for_each_mpi(gdb_fortran test_gdb_fortran.py)
add_pytest_for_each_mpi(guide test_guide.py PROCESSORS 2)
add_pytest_for_each_mpi(why test_why.py PROCESSORS 2)
add_pytest_for_each_mpi(watch test_watch.py PROCESSORS 2)

# The tests compile these themselves, with each MPI. This is for the linters.
add_library(mpidbg_debugged OBJECT EXCLUDE_FROM_ALL
  debugged/blocks.c debugged/calls.c debugged/debug_mpi.c debugged/scripted.c)
target_link_libraries(mpidbg_debugged PRIVATE MPI::MPI_C)
