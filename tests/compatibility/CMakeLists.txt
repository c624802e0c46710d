if(NOT (TARGET roofline AND TARGET pmmpi AND TARGET mpidbg AND MPI_C_FOUND))
  add_skipped_test(compatibility "needs all three libraries, and an MPI")
  return()
endif()

add_executable(compatibility_writer writer.c)
target_link_libraries(compatibility_writer PRIVATE roofline::roofline pmmpi::pmmpi)
# write_files.py compiles these itself. This is for the linters.
add_library(compatibility_programs OBJECT EXCLUDE_FROM_ALL loops.c phases.c)
target_link_libraries(compatibility_programs PRIVATE pmmpi::pmmpi)
add_pytest(compatibility.files test_files.py)

if(HPCPROBES_SANITIZE)
  add_skipped_test(compatibility.interface "not under a sanitizer: it adds symbols of its own")
else()
  add_pytest(compatibility.interface test_interface.py)
endif()
