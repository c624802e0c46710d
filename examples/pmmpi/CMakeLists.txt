cmake_minimum_required(VERSION 3.20)
project(pmmpi_examples LANGUAGES C)

# The package brings the MPI that it was built with.
if(NOT TARGET pmmpi::pmmpi)
  find_package(pmmpi REQUIRED)
endif()

add_executable(heat heat.c)
target_link_libraries(heat PRIVATE pmmpi::pmmpi)

if(TARGET pmmpi::fortran)
  enable_language(Fortran)
  add_executable(md_loop md_loop.f90)
  target_link_libraries(md_loop PRIVATE pmmpi::fortran)
endif()
