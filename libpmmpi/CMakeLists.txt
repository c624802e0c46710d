cmake_minimum_required(VERSION 3.20)
include(../cmake/Version.cmake)
project(pmmpi VERSION ${HPCPROBES_VERSION} LANGUAGES C)
include(../cmake/Suite.cmake)

hpcprobes_enable_fortran()
hpcprobes_find_mpi()
if(NOT MPI_C_FOUND)
  hpcprobes_missing(pmmpi "MPI" "mpich libmpich-dev")
endif()
hpcprobes_summary("libpmmpi" ON "${MPI_C_COMPILER}")

# All that needs no MPI. It is not given MPI's headers, so it can't come to depend on them.
add_library(pmmpi_core STATIC)
set_target_properties(pmmpi_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(pmmpi_core PUBLIC src)
target_link_libraries(pmmpi_core PUBLIC hpcprobes_common ${CMAKE_DL_LIBS})
add_subdirectory(src/sources)
add_subdirectory(src/log)
add_subdirectory(src/node)

list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND "-I" OUTPUT_VARIABLE mpi_cflags)
hpcprobes_add_library(pmmpi
  PREFIX pm_mpi_
  DESCRIPTION "Logs the power and energy of each node through an MPI job"
  SOURCES
    src/mpi/fortran.c src/mpi/log_writer.c src/mpi/logger.c src/mpi/merge.c src/mpi/mpi_check.c
    src/mpi/mpi_family.c src/mpi/pm_mpi_lib.c
  LINK pmmpi_core
  PC_CFLAGS ${mpi_cflags} -DOMPI_SKIP_MPICXX
  PC_LIBS ${MPI_C_LIBRARIES})
hpcprobes_carry_mpi(pmmpi PUBLIC C)
# Open MPI's mpi.h would pull its C++ bindings, and their library, into every C++ program.
target_compile_definitions(pmmpi INTERFACE OMPI_SKIP_MPICXX)
# MPI_Finalize calls back into the library, which may be after a dlclose.
target_link_options(pmmpi PRIVATE "LINKER:-z,nodelete")

add_subdirectory(preload)

hpcprobes_add_fortran_module(pmmpi pm_mpi_lib)
if(TARGET pmmpi_fortran AND MPI_Fortran_FOUND)
  hpcprobes_carry_mpi(pmmpi_fortran INTERFACE Fortran)
endif()

hpcprobes_finish()
