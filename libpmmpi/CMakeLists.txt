cmake_minimum_required(VERSION 3.20)
include(../cmake/Version.cmake)
project(pmmpi VERSION ${HPCPROBES_VERSION} LANGUAGES C)
include(../cmake/Suite.cmake)

hpcprobes_enable_fortran()
hpcprobes_find_mpi()
hpcprobes_summary("libpmmpi" ON "pmmpi-run and pm_mpi_phase need no MPI")

# All that needs no MPI. It is not given MPI's headers, so it can't come to depend on them.
add_library(pmmpi_core STATIC src/shared_memory.c src/ticker.c)
set_target_properties(pmmpi_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(pmmpi_core PUBLIC src)
target_link_libraries(pmmpi_core PUBLIC hpcprobes_common ${CMAKE_DL_LIBS})
add_subdirectory(src/sources)
add_subdirectory(src/log)
add_subdirectory(src/node)
add_subdirectory(src/launch)
add_subdirectory(src/run)

if(MPI_C_FOUND)
  list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND "-I" OUTPUT_VARIABLE mpi_cflags)
  # Open MPI's mpi.h would pull its C++ bindings, and their library, into every C++ program.
  list(APPEND mpi_cflags -DOMPI_SKIP_MPICXX)
endif()
hpcprobes_add_library(pmmpi
  PREFIX pm_mpi_
  DESCRIPTION "Logs the power and energy of each node through a job"
  SOURCES src/calls_without_mpi.c
  LINK pmmpi_core
  PC_CFLAGS ${mpi_cflags}
  PC_LIBS ${MPI_C_LIBRARIES})
if(MPI_C_FOUND)
  hpcprobes_summary("  collective calls" ON "${MPI_C_COMPILER}")
  add_subdirectory(src/mpi)
else()
  target_compile_definitions(pmmpi PUBLIC PM_MPI_WITHOUT_MPI=)
  hpcprobes_summary("  collective calls" OFF "MPI not found (mpich libmpich-dev)")
endif()

# For a program that only names phases. It may use another MPI, which ours would displace.
hpcprobes_install_pkgconfig(pmmpi-phase pmmpi
  "pm_mpi_phase, for a program with any MPI or none" "" "")
add_library(pmmpi_phase INTERFACE)
set_target_properties(pmmpi_phase PROPERTIES EXPORT_NAME phase)
target_include_directories(pmmpi_phase INTERFACE "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(pmmpi_phase INTERFACE
  "$<INSTALL_INTERFACE:$<TARGET_LINKER_FILE:pmmpi::pmmpi>>")
install(TARGETS pmmpi_phase EXPORT pmmpi-targets)

add_subdirectory(preload)

hpcprobes_add_fortran_module(pmmpi pm_mpi_lib)
if(TARGET pmmpi_fortran AND MPI_Fortran_FOUND)
  hpcprobes_carry_mpi(pmmpi_fortran INTERFACE Fortran)
endif()

hpcprobes_finish()
