add_executable(pmmpi_script script.c faults.c)
target_link_libraries(pmmpi_script PRIVATE pmmpi::pmmpi m ${CMAKE_DL_LIBS})
set_target_properties(pmmpi_script PROPERTIES ENABLE_EXPORTS ON)

if(TARGET pmmpi::fortran AND MPI_Fortran_FOUND)
  add_executable(pmmpi_names names.f90)
  target_link_libraries(pmmpi_names PRIVATE pmmpi::fortran)
  target_compile_options(pmmpi_names PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-std=f2008>)
endif()

add_cmocka_test(pmmpi.mounts test_mounts.c hpcprobes_common)
target_sources(test_pmmpi_mounts PRIVATE "${HPCPROBES_ROOT}/libpmmpi/src/locks.c")
target_include_directories(test_pmmpi_mounts PRIVATE "${HPCPROBES_ROOT}/libpmmpi/src")

add_pytest(pmmpi.logger test_logger.py)
add_pytest(pmmpi.cray test_cray.py)
add_pytest(pmmpi.log test_log.py)
add_pytest(pmmpi.kills test_kills.py)
