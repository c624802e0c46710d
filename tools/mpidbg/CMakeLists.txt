add_executable(mpidbg_program escape.c main.c options.c print_json.c print_tree.c type_graph.c)
target_link_libraries(mpidbg_program PRIVATE mpidbg::mpidbg)
target_compile_definitions(mpidbg_program PRIVATE HPCPROBES_VERSION="${HPCPROBES_VERSION}")

file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(mpidbg_program PROPERTIES
  OUTPUT_NAME mpidbg INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
install(TARGETS mpidbg_program)
