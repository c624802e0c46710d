# It is also each node's monitor, so it has its own copy of libpmmpi's core, which needs no MPI.
add_executable(pmmpi_run main.c options.c "${HPCPROBES_ROOT}/common/preload_setup.c")
target_include_directories(pmmpi_run PRIVATE "${HPCPROBES_ROOT}/libpmmpi/include")
target_link_libraries(pmmpi_run PRIVATE pmmpi_core)
add_dependencies(pmmpi_run pmmpi_preload)

file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
target_compile_definitions(pmmpi_run PRIVATE
  HPCPROBES_VERSION="${HPCPROBES_VERSION}"
  INSTALLED_BIN_TO_LIB="${bin_to_lib}"
  PRELOAD_LIBRARY="$<TARGET_FILE_NAME:pmmpi_preload>")
set_target_properties(pmmpi_run PROPERTIES OUTPUT_NAME pmmpi-run)
install(TARGETS pmmpi_run)
