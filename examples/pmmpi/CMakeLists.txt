cmake_minimum_required(VERSION 3.20)
project(pmmpi_examples LANGUAGES C)

# The package brings the MPI that it was built with.
if(NOT TARGET pmmpi::pmmpi)
  find_package(pmmpi REQUIRED)
endif()

add_executable(sieve sieve.c)
target_link_libraries(sieve PRIVATE pmmpi::pmmpi)

# A package that was built with no MPI has only pm_mpi_phase.
get_target_property(definitions pmmpi::pmmpi INTERFACE_COMPILE_DEFINITIONS)
if("PM_MPI_WITHOUT_MPI=" IN_LIST definitions)
  return()
endif()

add_executable(heat heat.c)
target_link_libraries(heat PRIVATE pmmpi::pmmpi)

# For pmmpi-run: it gets the package's MPI, and not the library.
add_executable(pi pi.c)
target_include_directories(pi SYSTEM PRIVATE
  "$<TARGET_PROPERTY:pmmpi::pmmpi,INTERFACE_INCLUDE_DIRECTORIES>")
target_link_libraries(pi PRIVATE "$<TARGET_PROPERTY:pmmpi::pmmpi,INTERFACE_LINK_LIBRARIES>")

if(TARGET pmmpi::fortran)
  enable_language(Fortran)
  add_executable(md_loop md_loop.f90)
  target_link_libraries(md_loop PRIVATE pmmpi::fortran)
endif()
