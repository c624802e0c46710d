add_library(test_harness STATIC harness.c)
target_include_directories(test_harness PUBLIC .)
target_link_libraries(test_harness PUBLIC CMocka::CMocka Threads::Threads m)
target_compile_definitions(test_harness PRIVATE SANITIZE="${HPCPROBES_SANITIZE}")

# Labels a test with the first part of its name, and tells a parallel ctest what it needs. A
# test on one of HPCPROBES_VERIFY_MPICC also gets the label `further_mpi`.
#
#   QUICK       it takes a second or two, and gets the label `quick`
#   REBUILDS    it compiles the libraries again, and gets the label `rebuilds`
#   PROCESSORS  how many cores it keeps busy, where that is more than one
function(schedule_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "QUICK;REBUILDS" "PROCESSORS" "")
  string(REGEX MATCH "^[^.]+" labels "${name}")
  get_property(further_mpis GLOBAL PROPERTY further_mpis)
  foreach(mpi IN LISTS further_mpis)
    if(name MATCHES "^mpidbg[.]${mpi}[.]")
      list(APPEND labels further_mpi)
    endif()
  endforeach()
  if(arg_REBUILDS)
    list(APPEND labels rebuilds)
  endif()
  if(arg_QUICK)
    list(APPEND labels quick)
  else()
    # A long test that starts last would leave the other cores idle.
    set_tests_properties(${name} PROPERTIES COST 1)
  endif()
  set_tests_properties(${name} PROPERTIES LABELS "${labels}")
  if(arg_PROCESSORS)
    # These go first, or narrower tests would keep taking their places until the end.
    set_tests_properties(${name} PROPERTIES PROCESSORS ${arg_PROCESSORS} COST 2)
  endif()
endfunction()

# Registers each cmocka_unit_test() in `source` as the quick test <group>.<name>, run by `program`.
function(add_cmocka_cases group source program)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(STRINGS "${source}" lines REGEX "cmocka_unit_test")
  string(REGEX MATCHALL "cmocka_unit_test\\([a-z0-9_]+" cases "${lines}")
  list(TRANSFORM cases REPLACE ".*\\(" "")
  foreach(case IN LISTS cases)
    add_test(NAME ${group}.${case} COMMAND ${program} ${case})
    set_tests_properties(${group}.${case} PROPERTIES
      TIMEOUT 300 SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")
    schedule_test(${group}.${case} QUICK)
  endforeach()
endfunction()

# Builds `source` and registers its cases. The other arguments are what it links.
function(add_cmocka_test group source)
  string(REPLACE "." "_" program "test_${group}")
  add_executable(${program} "${source}")
  target_link_libraries(${program} PRIVATE test_harness ${ARGN})
  add_cmocka_cases(${group} "${source}" ${program})
endfunction()

function(add_skipped_test name reason)
  add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo "SKIPPED: ${name}: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED")
endfunction()

# The first python3 on PATH may lack what the system's has.
if(NOT HPCPROBES_TEST_PYTHON)
  string(REPLACE ":" ";" folders "$ENV{PATH}:/usr/bin")
  foreach(folder IN LISTS folders)
    execute_process(COMMAND "${folder}/python3" -c "import numpy, pytest"
      RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(NOT failed)
      set(HPCPROBES_TEST_PYTHON "${folder}/python3" CACHE FILEPATH "Python for the tests" FORCE)
      break()
    endif()
  endforeach()
endif()
if(HPCPROBES_TEST_PYTHON)
  hpcprobes_summary("  Python tests" ON "${HPCPROBES_TEST_PYTHON}")
  # The tests put this first on PATH, which spares each program its search for a Python with numpy.
  file(GENERATE OUTPUT "${HPCPROBES_ROOT_BINARY_DIR}/tests/python/python3"
    CONTENT "#!/bin/sh\nexec '${HPCPROBES_TEST_PYTHON}' \"$@\"\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE WORLD_READ WORLD_EXECUTE)
else()
  hpcprobes_summary("  Python tests" OFF "no python3 has numpy and pytest")
endif()

if(TARGET roofline)
  get_target_property(has_exact_counts roofline ROOFLINE_HAVE_EXACT)
endif()
file(GENERATE OUTPUT "${HPCPROBES_ROOT_BINARY_DIR}/tests/build.json" CONTENT "{
  \"root\": \"${HPCPROBES_ROOT_BINARY_DIR}\",
  \"version\": \"${HPCPROBES_VERSION}\",
  \"libdir\": \"${CMAKE_INSTALL_LIBDIR}\",
  \"sanitize\": \"${HPCPROBES_SANITIZE}\",
  \"exact\": $<IF:$<BOOL:${has_exact_counts}>,true,false>,
  \"cmake\": \"${CMAKE_COMMAND}\",
  \"cc\": \"${CMAKE_C_COMPILER}\",
  \"fortran\": \"$<$<BOOL:${HPCPROBES_HAVE_FORTRAN}>:${CMAKE_Fortran_COMPILER}>\",
  \"mpicc\": \"${MPI_C_COMPILER}\",
  \"mpiexec\": \"${MPIEXEC_EXECUTABLE}\"
}
")

# The other arguments are those of schedule_test.
function(add_pytest name file)
  if(NOT HPCPROBES_TEST_PYTHON)
    add_skipped_test(${name} "no python3 has numpy and pytest")
    return()
  endif()
  add_test(NAME ${name} COMMAND "${HPCPROBES_TEST_PYTHON}" -B -m pytest -q -rs -p no:cacheprovider
    "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
  set_tests_properties(${name} PROPERTIES TIMEOUT 1200 SKIP_RETURN_CODE 77
    ENVIRONMENT "HPCPROBES_BUILD_DIR=${HPCPROBES_ROOT_BINARY_DIR}")
  schedule_test(${name} ${ARGN})
endfunction()
