set(package_home "${CMAKE_INSTALL_DATADIR}/hpcprobes/python")
install(DIRECTORY hpcprobes DESTINATION "${package_home}" FILES_MATCHING PATTERN "*.py"
  PATTERN "__pycache__" EXCLUDE)

# One copy of the launcher for the build tree, and one that finds the package from bin/.
function(add_python_program name module)
  set(path_to_package "${CMAKE_CURRENT_SOURCE_DIR}")
  configure_file(launcher.py "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}" @ONLY)
  file(RELATIVE_PATH path_to_package
    "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_DATADIR}/hpcprobes/python")
  configure_file(launcher.py "to_install/${name}" @ONLY)
  install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/to_install/${name}" TYPE BIN)
endfunction()

if(TARGET roofline)
  add_python_program(roofline-report hpcprobes.roofline.report)
  add_python_program(roofline-run hpcprobes.roofline.run)
endif()
if(TARGET pmmpi)
  add_python_program(make_ascii_log_file.py hpcprobes.pmmpi.ascii_log)
  add_python_program(pmmpi-report hpcprobes.pmmpi.report)
  add_python_program(pmmpi-simulate-cray hpcprobes.pmmpi.simulator)
endif()
hpcprobes_summary("Python tools" ON "they look for a python3 with numpy when they run")
