# It takes only MPI's header. Linking MPI would load it into every wrapper script, and beside the
# MPI of a program that was built with another.
add_library(pmmpi_preload MODULE preload.c next_symbol.c ../src/mpi/mpi_family.c)
target_include_directories(pmmpi_preload PRIVATE ../include ../src)
target_include_directories(pmmpi_preload SYSTEM PRIVATE ${MPI_C_INCLUDE_DIRS})
target_compile_definitions(pmmpi_preload PRIVATE LIBPMMPI="$<TARGET_SONAME_FILE_NAME:pmmpi>")
target_link_libraries(pmmpi_preload PRIVATE hpcprobes_common ${CMAKE_DL_LIBS})
add_dependencies(pmmpi_preload pmmpi)

set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(pmmpi_preload PRIVATE "LINKER:--version-script=${exports}" "LINKER:--as-needed")
# In a folder of its own, which pmmpi-run can put on the library path without side effects.
set_target_properties(pmmpi_preload PROPERTIES
  LINK_DEPENDS "${exports}" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/pmmpi")
install(TARGETS pmmpi_preload DESTINATION "${CMAKE_INSTALL_LIBDIR}/pmmpi")
