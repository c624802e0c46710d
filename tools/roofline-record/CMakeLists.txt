find_package(Hwloc QUIET)
set(library "${HPCPROBES_ROOT}/libroofline")
add_executable(roofline_record
  folder.c main.c options.c program.c "${library}/preload/helpers.c"
  "${library}/src/traffic/topology.c" "${HPCPROBES_ROOT}/common/preload_setup.c")
target_include_directories(roofline_record PRIVATE "${library}/preload" "${library}/src")
target_link_libraries(roofline_record PRIVATE hpcprobes_common Hwloc::Hwloc)
add_dependencies(roofline_record roofline_preload)

file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
target_compile_definitions(roofline_record PRIVATE
  HPCPROBES_VERSION="${HPCPROBES_VERSION}"
  INSTALLED_BIN_TO_LIB="${bin_to_lib}"
  PRELOAD_LIBRARY="$<TARGET_FILE_NAME:roofline_preload>")
set_target_properties(roofline_record PROPERTIES OUTPUT_NAME roofline-record)
install(TARGETS roofline_record)
