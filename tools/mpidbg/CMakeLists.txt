# What the program and the gdb extension both show.
add_library(mpidbg_answers STATIC
  answers/answer.c answers/comm_copy.c answers/escape.c answers/lookup.c answers/match.c
  answers/print_answer.c answers/print_comm.c answers/print_map.c answers/print_type_json.c
  answers/print_type_tree.c answers/questions.c answers/rank_list.c answers/type_graph.c)
target_include_directories(mpidbg_answers PUBLIC .)
target_link_libraries(mpidbg_answers PUBLIC mpidbg::mpidbg hpcprobes_common)
set_target_properties(mpidbg_answers PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

add_executable(mpidbg_program main.c options.c rank_groups.c)
target_link_libraries(mpidbg_program PRIVATE mpidbg_answers)
target_compile_definitions(mpidbg_program PRIVATE HPCPROBES_VERSION="${HPCPROBES_VERSION}")

find_package(Jansson QUIET)
if(Jansson_FOUND)
  target_sources(mpidbg_program PRIVATE json_file.c saved.c)
  target_link_libraries(mpidbg_program PRIVATE Jansson::Jansson)
  hpcprobes_summary("  mpidbg match --saved" ON "${Jansson_LIBRARY}")
else()
  target_sources(mpidbg_program PRIVATE saved_without_jansson.c)
  hpcprobes_summary("  mpidbg match --saved" OFF "Jansson not found (libjansson-dev)")
endif()

file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(mpidbg_program PROPERTIES
  OUTPUT_NAME mpidbg INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
install(TARGETS mpidbg_program)
