find_package(LibDw QUIET)
find_package(LibElf QUIET)
if(NOT LibDw_FOUND OR NOT LibElf_FOUND)
  hpcprobes_summary("roofline-symbols" OFF "libdw not found (libdw-dev), so profiles get no names")
  return()
endif()
hpcprobes_summary("roofline-symbols" ON "${LibDw_LIBRARY}")

add_executable(roofline_symbols frames.c functions.c main.c names.c plt.c unwind_table.c)
target_link_libraries(roofline_symbols PRIVATE
  hpcprobes_common LibDw::LibDw LibElf::LibElf ${CMAKE_DL_LIBS})
target_compile_definitions(roofline_symbols PRIVATE HPCPROBES_VERSION="${HPCPROBES_VERSION}")
set_target_properties(roofline_symbols PROPERTIES OUTPUT_NAME roofline-symbols)
install(TARGETS roofline_symbols)
