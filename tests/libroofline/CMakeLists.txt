add_library(roofline_rows STATIC rows.c)
target_include_directories(roofline_rows PUBLIC .)
target_link_libraries(roofline_rows PUBLIC test_harness roofline::roofline)

add_cmocka_test(roofline.regions test_regions.c roofline_rows)
add_cmocka_test(roofline.output test_output.c roofline_rows)
add_cmocka_test(roofline.topology test_topology.c roofline_rows)

# The runtime reads these as it loads, which is before main.
function(set_openmp_environment group)
  set_tests_properties(${group}.a_pinned_parallel_region_may_come_before_init PROPERTIES
    ENVIRONMENT "OMP_PROC_BIND=true;OMP_PLACES=threads")
  # On a busy machine, each barrier would spin for a whole time slice.
  set_tests_properties(${group}.ten_thousand_short_regions_add_up
    ${group}.a_team_that_changed_between_start_and_stop_does_not_hang PROPERTIES
    ENVIRONMENT OMP_WAIT_POLICY=passive)
endfunction()

find_package(OpenMP QUIET COMPONENTS C)
if(OpenMP_C_FOUND)
  add_cmocka_test(roofline.openmp test_openmp.c roofline_rows OpenMP::OpenMP_C)
  set_openmp_environment(roofline.openmp)
else()
  add_skipped_test(roofline.openmp "the compiler has no OpenMP")
endif()

# The same tests in a program whose OpenMP runtime is LLVM's.
find_program(HPCPROBES_TEST_CLANG clang)
execute_process(COMMAND "${HPCPROBES_TEST_CLANG}" -fopenmp=libomp -include omp.h -shared
  -x c /dev/null -o "${CMAKE_CURRENT_BINARY_DIR}/probe.so"
  RESULT_VARIABLE no_libomp OUTPUT_QUIET ERROR_QUIET)
if(HPCPROBES_SANITIZE)
  set(no_libomp "not under a sanitizer: two compilers' runtimes don't mix")
elseif(no_libomp)
  set(no_libomp "needs clang and libomp-dev")
endif()

# The other arguments are static libraries that it needs, besides those of every test here.
function(add_libomp_test group source)
  if(no_libomp)
    add_skipped_test(${group} "${no_libomp}")
    return()
  endif()
  string(REPLACE "." "_" name "test_${group}")
  set(program "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}")
  set(libraries ${ARGN} roofline_rows test_harness roofline)
  list(TRANSFORM libraries REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE files)
  add_custom_command(OUTPUT "${program}"
    COMMAND "${HPCPROBES_TEST_CLANG}" -fopenmp=libomp -O1 -D_GNU_SOURCE -o "${program}"
            "-I${HPCPROBES_ROOT}/tests/support" "-I${HPCPROBES_ROOT}/tests/libroofline"
            "-I${HPCPROBES_ROOT}/libroofline/include" "-I${CMocka_INCLUDE_DIR}"
            "${CMAKE_CURRENT_SOURCE_DIR}/${source}" ${files} "${CMocka_LIBRARY}"
            "-Wl,-rpath,$<TARGET_FILE_DIR:roofline>"
    DEPENDS ${source} ${libraries}
    VERBATIM)
  add_custom_target(${name}_program ALL DEPENDS "${program}")
  add_cmocka_cases(${group} ${source} "${program}")
endfunction()

add_libomp_test(roofline.libomp test_openmp.c)
if(NOT no_libomp)
  set_openmp_environment(roofline.libomp)
endif()

get_target_property(has_exact roofline ROOFLINE_HAVE_EXACT)
if(has_exact)
  add_subdirectory(exact)
  add_subdirectory(traffic)
else()
  add_skipped_test(roofline.exact "needs Zydis, and x86-64")
endif()

add_subdirectory(papi)
add_subdirectory(profile)

if(TARGET roofline::fortran)
  add_executable(test_roofline_fortran test_module.f90)
  target_link_libraries(test_roofline_fortran PRIVATE roofline::fortran)
  target_compile_options(test_roofline_fortran PRIVATE
    $<$<Fortran_COMPILER_ID:GNU>:-ffpe-trap=invalid,zero,overflow>)
  add_test(NAME roofline.fortran COMMAND test_roofline_fortran)
else()
  add_skipped_test(roofline.fortran "the Fortran module was not built")
endif()
