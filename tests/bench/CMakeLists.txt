# Built with the tests, and run only by tests/bench/run.sh.
add_library(bench_timing STATIC timing.c)
target_include_directories(bench_timing PUBLIC .)

find_library(HPCPROBES_BENCH_OPENBLAS NAMES libopenblas.so.0 PATH_SUFFIXES openblas-openmp)

foreach(library IN ITEMS roofline pmmpi mpidbg)
  if(TARGET ${library})
    add_subdirectory(${library})
  endif()
endforeach()
if(TARGET roofline)
  add_subdirectory(profile)
  add_subdirectory(roofs)
endif()
