# It links neither hwloc nor PAPI, which would stand in for the program's own.
add_library(roofline_preload MODULE
  endings.c helpers.c preload.c signals.c "${HPCPROBES_ROOT}/common/next_symbol.c")
target_link_libraries(roofline_preload PRIVATE roofline_core roofline_regions_core ${CMAKE_DL_LIBS})
# For programs with split stacks, as signals.c explains.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(signals.c PROPERTIES COMPILE_OPTIONS -mgeneral-regs-only)
endif()

set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(roofline_preload PRIVATE
  "LINKER:--version-script=${exports}" "LINKER:--as-needed")
# In a folder of its own, which roofline-record can put on the library path without side effects.
set_target_properties(roofline_preload PROPERTIES
  LINK_DEPENDS "${exports}" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/roofline")
install(TARGETS roofline_preload DESTINATION "${CMAKE_INSTALL_LIBDIR}/roofline")
