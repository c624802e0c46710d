find_package(Zydis QUIET)
set(x86_64 "${HPCPROBES_ROOT}/libroofline/src/translator/x86_64")
set_source_files_properties(costs.S gauntlet.S PROPERTIES
  LANGUAGE C COMPILE_OPTIONS -xassembler-with-cpp)
# The counts that the tests expect are those of their own code, as an optimising compiler makes it.
add_compile_options(-O2 -fno-sanitize=all)

add_cmocka_test(roofline.exact.cost test_cost.c hpcprobes_common Zydis::Zydis)
target_sources(test_roofline_exact_cost PRIVATE
  costs.S "${x86_64}/emit.c" "${x86_64}/instruction.c" "${x86_64}/cost.c")
target_include_directories(test_roofline_exact_cost PRIVATE
  "${x86_64}" "${HPCPROBES_ROOT}/libroofline/src")

add_library(exact_counting STATIC counting.c)
target_include_directories(exact_counting PUBLIC . ..)
target_link_libraries(exact_counting PUBLIC roofline_rows ${CMAKE_DL_LIBS})

foreach(group IN ITEMS counts state signals changing_code limits)
  add_cmocka_test(roofline.exact.${group} test_${group}.c exact_counting)
endforeach()
target_sources(test_roofline_exact_state PRIVATE gauntlet.S)

add_cmocka_test(roofline.exact.clients test_clients.c roofline_core ${CMAKE_DL_LIBS})
target_link_options(test_roofline_exact_clients PRIVATE "LINKER:--build-id=0x0123abcd")

foreach(number IN ITEMS 1 2)
  add_library(exact_plugin_${number} MODULE plugin.c)
  set_target_properties(exact_plugin_${number} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_compile_definitions(exact_plugin_${number} PRIVATE PLUGIN_NUMBER=${number})
  target_include_directories(exact_plugin_${number} PRIVATE
    $<TARGET_PROPERTY:exact_counting,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(test_roofline_exact_changing_code PRIVATE
    PLUGIN_${number}="$<TARGET_FILE:exact_plugin_${number}>")
  add_dependencies(test_roofline_exact_changing_code exact_plugin_${number})
endforeach()

if(OpenMP_C_FOUND)
  add_cmocka_test(roofline.exact.teams test_teams.c exact_counting OpenMP::OpenMP_C)
  set_tests_properties(roofline.exact.teams.imbalance_changes_no_count PROPERTIES
    ENVIRONMENT OMP_WAIT_POLICY=active)
else()
  add_skipped_test(roofline.exact.teams "the compiler has no OpenMP")
endif()
add_libomp_test(roofline.exact.libomp test_teams.c exact_counting)

foreach(group IN ITEMS formulas stepping differential random_flow hosts)
  add_pytest(roofline.exact.${group} test_${group}.py)
endforeach()

# The tests compile this for each MPI. Here it is only given flags, for the linters.
if(TARGET MPI::MPI_C AND OpenMP_C_FOUND)
  add_library(exact_varied_mpi OBJECT EXCLUDE_FROM_ALL programs/varied_mpi.c)
  target_link_libraries(exact_varied_mpi PRIVATE roofline::roofline MPI::MPI_C OpenMP::OpenMP_C)
endif()
