cmake_minimum_required(VERSION 3.20)
project(roofline_examples LANGUAGES C)

if(NOT TARGET roofline::roofline)
  find_package(roofline REQUIRED)
endif()
find_package(OpenMP QUIET COMPONENTS C)

add_executable(kernels kernels.c)
target_link_libraries(kernels PRIVATE roofline::roofline $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_C>)
# The roofs are those of the widest vectors, so the kernels should have them too.
include(CheckCCompilerFlag)
check_c_compiler_flag(-march=native HAVE_MARCH_NATIVE)
check_c_compiler_flag(-mprefer-vector-width=512 HAVE_VECTOR_WIDTH)
target_compile_options(kernels PRIVATE -O3 $<$<BOOL:${HAVE_MARCH_NATIVE}>:-march=native>
  $<$<BOOL:${HAVE_VECTOR_WIDTH}>:-mprefer-vector-width=512>)

# Neither links libroofline. At -O3, gcc might swap the loops that the example is about.
foreach(program IN ITEMS plate plate_by_rows)
  add_executable(${program} plate.c)
  target_compile_options(${program} PRIVATE -O2 -g)
  target_link_libraries(${program} PRIVATE m)
endforeach()
target_compile_definitions(plate_by_rows PRIVATE BY_ROWS)

if(TARGET roofline::fortran)
  enable_language(Fortran)
  add_executable(triad_fortran triad.f90)
  target_link_libraries(triad_fortran PRIVATE roofline::fortran)
endif()
