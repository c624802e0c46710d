find_program(HPCPROBES_PYTHON python3)
mark_as_advanced(HPCPROBES_PYTHON)
if(NOT HPCPROBES_PYTHON OR CMAKE_CROSSCOMPILING)
  hpcprobes_summary("man pages, completion" OFF "python3 must run the programs' --help")
  return()
endif()
hpcprobes_summary("man pages, completion" ON "from each program's --help")

# The programs in C are the executables of the other folders here.
get_directory_property(folders DIRECTORY .. SUBDIRECTORIES)
set(programs "")
foreach(folder IN LISTS folders)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  list(APPEND programs ${targets})
endforeach()
file(GLOB_RECURSE python_sources ../python/*.py)

set(output "${CMAKE_CURRENT_BINARY_DIR}")
file(MAKE_DIRECTORY "${output}/man1" "${output}/completions")
add_custom_command(OUTPUT "${output}/made"
  COMMAND "${CMAKE_COMMAND}" -E env COLUMNS=80
          "${HPCPROBES_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/generate.py" ${HPCPROBES_VERSION}
          "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" "${output}"
  COMMAND "${CMAKE_COMMAND}" -E touch "${output}/made"
  DEPENDS generate.py ${programs} ${python_sources}
  VERBATIM)
add_custom_target(manuals ALL DEPENDS "${output}/made")
install(DIRECTORY "${output}/man1" TYPE MAN)
install(DIRECTORY "${output}/completions" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion")
