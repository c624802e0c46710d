cmake_minimum_required(VERSION 3.20)
include(../cmake/Version.cmake)
project(roofline VERSION ${HPCPROBES_VERSION} LANGUAGES C)
include(../cmake/Suite.cmake)

option(ROOFLINE_PAPI "Count with hardware counters where PAPI is installed" ON)
option(ROOFLINE_EXACT "Count exactly, with no hardware counters, where Zydis is installed" ON)

find_package(Hwloc QUIET)
if(NOT Hwloc_FOUND)
  hpcprobes_missing(roofline "hwloc 2" libhwloc-dev)
endif()
hpcprobes_summary("libroofline" ON "${Hwloc_LIBRARY}")

# What the library and the preload library both hold: the sampler, the profiler and the translator.
add_library(roofline_core OBJECT src/errors.c src/output/mix_columns.c)
set_target_properties(roofline_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(roofline_core PUBLIC src)
target_compile_definitions(roofline_core PRIVATE HPCPROBES_VERSION="${HPCPROBES_VERSION}")
# It runs wherever the program is interrupted, which may be inside a sanitizer's own bookkeeping.
target_compile_options(roofline_core PRIVATE -fno-sanitize=address,thread)
target_link_libraries(roofline_core PUBLIC hpcprobes_common)

# Both hold the regions too, but for what needs hwloc or PAPI.
add_library(roofline_regions_core OBJECT
  src/calls.c src/run.c
  src/counters/counters.c src/counters/manual.c
  src/output/locations.c src/output/metadata.c src/output/output_name.c
  src/output/region_file.c src/output/region_tree.c src/output/table.c
  src/regions/forced_all_threads.c src/regions/forced_team.c src/regions/openmp.c
  src/regions/region.c src/regions/team_region.c src/regions/thread.c src/regions/thread_sample.c)
set_target_properties(roofline_regions_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(roofline_regions_core PUBLIC include)
target_compile_definitions(roofline_regions_core PRIVATE HPCPROBES_VERSION="${HPCPROBES_VERSION}")
# The export lists hide all but the interface, so the compiler may inline the rest. A start
# and a stop make a dozen calls of libc, each of which the PLT would lengthen.
target_compile_options(roofline_regions_core PRIVATE -fno-semantic-interposition -fno-plt)
target_link_libraries(roofline_regions_core PUBLIC roofline_core)

hpcprobes_add_library(roofline
  PREFIX roofline_
  DESCRIPTION "Counts the flops, bytes and time of regions of code"
  SOURCES src/fortran.c src/sampling.c src/output/find_locations.c
  LINK roofline_core roofline_regions_core Hwloc::Hwloc ${CMAKE_DL_LIBS})
# Other threads call back into the library when they exit, which may be after a dlclose.
target_link_options(roofline PRIVATE "LINKER:-z,nodelete")

add_subdirectory(src/counters/papi)

include(CheckCSourceCompiles)
check_c_source_compiles("
  #if !defined __x86_64__ || defined __ILP32__
  #error
  #endif
  int main(void) { return 0; }" ROOFLINE_IS_X86_64)
if(ROOFLINE_EXACT AND ROOFLINE_IS_X86_64)
  find_package(Zydis QUIET)
endif()
if(NOT ROOFLINE_EXACT)
  hpcprobes_summary("  exact counts" OFF "ROOFLINE_EXACT is OFF")
elseif(NOT ROOFLINE_IS_X86_64)
  hpcprobes_summary("  exact counts" OFF "only for x86-64")
elseif(NOT Zydis_FOUND)
  hpcprobes_summary("  exact counts" OFF "Zydis 4 not found (libzydis-dev)")
else()
  hpcprobes_summary("  exact counts" ON "${Zydis_LIBRARY}")
  add_subdirectory(src/translator)
  add_subdirectory(src/counters/exact)
  target_compile_definitions(roofline_core PUBLIC ROOFLINE_HAVE_EXACT)
  set_target_properties(roofline PROPERTIES ROOFLINE_HAVE_EXACT ON)
endif()

add_subdirectory(src/traffic)
add_subdirectory(src/sampler)
add_subdirectory(src/profile)
add_subdirectory(preload)

# LARM's programs link -lrfsampling.
add_custom_command(TARGET roofline POST_BUILD
  COMMAND "${CMAKE_COMMAND}" -E create_symlink "$<TARGET_LINKER_FILE_NAME:roofline>"
          "$<TARGET_FILE_DIR:roofline>/librfsampling.so"
  VERBATIM)
install(FILES "$<TARGET_FILE_DIR:roofline>/librfsampling.so" TYPE LIB)

hpcprobes_enable_fortran()
hpcprobes_add_fortran_module(roofline roofline_sampling)

hpcprobes_finish()
