add_library(mpidbg_gdb_bridge MODULE replies.c type_test.c)
target_link_libraries(mpidbg_gdb_bridge PRIVATE mpidbg_analysis)
set_target_properties(mpidbg_gdb_bridge PROPERTIES
  OUTPUT_NAME gdb-bridge PREFIX "" C_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN/.."
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/mpidbg")
install(TARGETS mpidbg_gdb_bridge DESTINATION "${CMAKE_INSTALL_LIBDIR}/mpidbg")

# One copy of the script for the build tree, and one that finds its parts from where it is installed.
set(path_to_package "${CMAKE_CURRENT_SOURCE_DIR}")
set(path_to_libraries "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
configure_file(mpidbg-gdb.py "${HPCPROBES_ROOT_BINARY_DIR}/share/mpidbg/mpidbg-gdb.py" @ONLY)
set(path_to_package ".")
file(RELATIVE_PATH path_to_libraries
  "${CMAKE_INSTALL_FULL_DATADIR}/mpidbg" "${CMAKE_INSTALL_FULL_LIBDIR}")
configure_file(mpidbg-gdb.py to_install/mpidbg-gdb.py @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/to_install/mpidbg-gdb.py"
  DESTINATION "${CMAKE_INSTALL_DATADIR}/mpidbg")
install(DIRECTORY mpidbg_gdb DESTINATION "${CMAKE_INSTALL_DATADIR}/mpidbg"
  FILES_MATCHING PATTERN "*.py" PATTERN "__pycache__" EXCLUDE)
