# It takes nothing from MPI, not even its header, so that one build serves every MPI.
add_library(pmmpi_preload MODULE
  client.c exit.c init.c ipm.c pcontrol.c phase.c "${HPCPROBES_ROOT}/common/next_symbol.c")
target_include_directories(pmmpi_preload PRIVATE ../include)
target_compile_definitions(pmmpi_preload PRIVATE LIBPMMPI="$<TARGET_SONAME_FILE_NAME:pmmpi>")
target_link_libraries(pmmpi_preload PRIVATE pmmpi_core)
add_dependencies(pmmpi_preload pmmpi)

set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(pmmpi_preload PRIVATE "LINKER:--version-script=${exports}" "LINKER:--as-needed")
# In a folder of its own, which pmmpi-run can put on the library path without side effects.
set_target_properties(pmmpi_preload PROPERTIES
  LINK_DEPENDS "${exports}" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/pmmpi")
install(TARGETS pmmpi_preload DESTINATION "${CMAKE_INSTALL_LIBDIR}/pmmpi")
