# What the program and the gdb extension both show.
add_library(mpidbg_answers STATIC
  answers/answer.c answers/comm_copy.c answers/escape.c answers/lookup.c answers/match.c
  answers/print_answer.c answers/print_comm.c answers/print_map.c answers/print_type_json.c
  answers/print_type_tree.c answers/questions.c answers/rank_list.c answers/type_graph.c
  state/frames.c state/job.c state/print_call.c state/print_requests.c state/print_stacks.c
  state/rank_set.c state/read_comms.c state/read_queues.c state/read_threads.c)
target_include_directories(mpidbg_answers PUBLIC .)
target_link_libraries(mpidbg_answers PUBLIC mpidbg::mpidbg hpcprobes_common)

# What reads files and judges a job. The fuzz targets link it too.
add_library(mpidbg_analysis STATIC
  collect/snapshot_write.c terminal.c
  why/collectives.c why/diagnosis.c why/hints.c why/matching.c why/print_summary.c why/print_why.c
  why/print_why_dot.c why/print_why_json.c why/rows.c why/wait_graph.c why/waits.c)
target_link_libraries(mpidbg_analysis PUBLIC mpidbg_answers)
set_target_properties(mpidbg_answers mpidbg_analysis PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

find_package(Jansson QUIET)
if(Jansson_FOUND)
  target_sources(mpidbg_analysis PRIVATE collect/snapshot_read.c json_file.c saved.c since.c)
  target_link_libraries(mpidbg_analysis PRIVATE Jansson::Jansson)
  set(with_jansson ON "${Jansson_LIBRARY}")
else()
  target_sources(mpidbg_analysis PRIVATE without_jansson.c)
  set(with_jansson OFF "Jansson not found (libjansson-dev)")
endif()
hpcprobes_summary("  mpidbg match --saved" ${with_jansson})
hpcprobes_summary("  --snapshot and --slurm" ${with_jansson})

add_executable(mpidbg_program
  handle_commands.c job_commands.c main.c options.c rank_groups.c read_job.c watch.c
  collect/counters.c collect/observe.c collect/processes.c collect/slurm.c collect/spawn_command.c
  collect/thread_watch.c)
target_link_libraries(mpidbg_program PRIVATE mpidbg_analysis)
target_compile_definitions(mpidbg_program PRIVATE HPCPROBES_VERSION="${HPCPROBES_VERSION}")

file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(mpidbg_program PROPERTIES
  OUTPUT_NAME mpidbg INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
install(TARGETS mpidbg_program)
