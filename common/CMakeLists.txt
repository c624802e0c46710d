add_library(hpcprobes_common STATIC
  descriptor.c diagnostic.c file_io.c fortran_string.c host_state.c launcher.c proc_stat.c setting.c
  text.c)
set_target_properties(hpcprobes_common PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(hpcprobes_common PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(hpcprobes_common PUBLIC Threads::Threads m)
