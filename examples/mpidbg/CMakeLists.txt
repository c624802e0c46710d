cmake_minimum_required(VERSION 3.20)
project(mpidbg_examples LANGUAGES C)

if(NOT TARGET mpidbg::mpidbg)
  find_package(mpidbg REQUIRED)
endif()

add_executable(type_sizes type_sizes.c)
target_link_libraries(type_sizes PRIVATE mpidbg::mpidbg)

# The programs to look at. They know nothing of libmpidbg.
find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  add_executable(particles particles.c)
  target_link_libraries(particles PRIVATE MPI::MPI_C)
  add_executable(halo halo.c)
  target_link_libraries(halo PRIVATE MPI::MPI_C)
  # So that gdb can show its variables.
  target_compile_options(halo PRIVATE -g -O0)
  add_executable(solver solver.c)
  target_link_libraries(solver PRIVATE MPI::MPI_C)
  # So that `mpidbg why` can give its lines.
  target_compile_options(solver PRIVATE -g)
endif()
