# Built with the tests, and run only by tests/bench/run.sh.
add_library(bench_timing STATIC timing.c)

if(TARGET roofline)
  add_executable(bench_roofline bench_roofline.c)
  target_link_libraries(bench_roofline PRIVATE bench_timing roofline::roofline)
endif()

if(TARGET pmmpi)
  add_executable(bench_pmmpi bench_pmmpi.c)
  target_link_libraries(bench_pmmpi PRIVATE bench_timing pmmpi::pmmpi)
endif()

if(TARGET mpidbg_targets AND TARGET type_zoo)
  add_executable(bench_mpidbg bench_mpidbg.c)
  target_include_directories(bench_mpidbg PRIVATE ../libmpidbg)
  target_link_libraries(bench_mpidbg PRIVATE bench_timing mpidbg_targets)
endif()
