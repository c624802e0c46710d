add_executable(bench_sampling bench_sampling.c)
target_link_libraries(bench_sampling PRIVATE pmmpi_core)

add_executable(bench_phase bench_phase.c)
target_link_libraries(bench_phase PRIVATE bench_timing pmmpi::pmmpi)

add_executable(bench_start bench_start.c)
target_link_libraries(bench_start PRIVATE bench_timing)

if(NOT MPI_C_FOUND)
  return()
endif()
add_executable(bench_pmmpi bench_pmmpi.c)
target_link_libraries(bench_pmmpi PRIVATE bench_timing pmmpi::pmmpi)
