add_library(mpidbg_targets STATIC targets.c)
target_link_libraries(mpidbg_targets PUBLIC test_harness mpidbg::mpidbg)
target_compile_definitions(mpidbg_targets PRIVATE TEST_PROGRAMS="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

add_cmocka_test(mpidbg.attach test_attach.c mpidbg_targets)
add_cmocka_test(mpidbg.threads test_threads.c mpidbg_targets)

set(targets "${HPCPROBES_ROOT}/libmpidbg/src/targets")
add_cmocka_test(mpidbg.symbols test_symbols.c mpidbg::mpidbg)
find_package(LibElf QUIET)
target_sources(test_mpidbg_symbols PRIVATE "${targets}/elf_symbols.c")
target_include_directories(test_mpidbg_symbols PRIVATE "${targets}")
target_link_libraries(test_mpidbg_symbols PRIVATE LibElf::LibElf)

add_cmocka_test(mpidbg.typemap test_typemap.c mpidbg_targets)

if(NOT MPI_C_FOUND)
  add_skipped_test(mpidbg.types "needs an MPI")
  return()
endif()

set(zoo_sources zoo/main.c zoo/answers.c zoo/comms.c zoo/huge_types.c zoo/odd_types.c zoo/packs.c
  zoo/random_types.c)
add_executable(type_zoo ${zoo_sources})
target_include_directories(type_zoo PRIVATE . ../support)
target_link_libraries(type_zoo PRIVATE MPI::MPI_C)
hpcprobes_never_sanitize(type_zoo)
add_dependencies(mpidbg_targets type_zoo)

foreach(topic IN ITEMS types maps comms queries scribbled_core damage)
  add_executable(test_mpidbg_${topic} test_${topic}.c)
  target_link_libraries(test_mpidbg_${topic} PRIVATE mpidbg_targets)
endforeach()

include(HpcprobesTestedMPIs)
hpcprobes_find_tested_mpis()

function(add_zoo_through_wrapper mpi)
  get_property(wrapper GLOBAL PROPERTY ${mpi}_wrapper)
  get_property(zoo GLOBAL PROPERTY ${mpi}_zoo)
  get_property(environment GLOBAL PROPERTY ${mpi}_environment)
  add_custom_command(OUTPUT "${zoo}"
    COMMAND "${CMAKE_COMMAND}" -E env ${environment}
            "${wrapper}" -D_GNU_SOURCE -O1 -I. -I../support ${zoo_sources} -o "${zoo}"
    DEPENDS ${zoo_sources} zoo/zoo.h answer.h
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)
  add_custom_target(type_zoo_${mpi} DEPENDS "${zoo}")
  add_dependencies(mpidbg_targets type_zoo_${mpi})
endfunction()

get_property(mpis GLOBAL PROPERTY tested_mpis)
foreach(mpi IN LISTS mpis)
  get_property(wrapper GLOBAL PROPERTY ${mpi}_wrapper)
  get_property(family GLOBAL PROPERTY ${mpi}_family)
  get_property(environment GLOBAL PROPERTY ${mpi}_environment)
  if(NOT wrapper STREQUAL MPI_C_COMPILER)
    add_zoo_through_wrapper(${mpi})
  endif()
  set(topics types maps comms queries scribbled_core)
  # Those tests write into the objects of MPICH 4 and 5.
  if(mpi MATCHES "^mpich-[45]")
    list(APPEND topics damage)
  endif()
  foreach(topic IN LISTS topics)
    add_cmocka_cases(mpidbg.${mpi}.${topic} test_${topic}.c
      "${CMAKE_COMMAND};-E;env;${environment};$<TARGET_FILE:test_mpidbg_${topic}>")
  endforeach()
endforeach()

add_subdirectory(calls)
