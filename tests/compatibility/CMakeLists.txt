if(NOT (TARGET roofline AND TARGET pmmpi AND TARGET mpidbg AND MPI_C_FOUND))
  add_skipped_test(compatibility "needs all three libraries, and an MPI")
  return()
endif()

add_executable(compatibility_writer writer.c)
target_link_libraries(compatibility_writer PRIVATE roofline::roofline pmmpi::pmmpi)
add_pytest(compatibility.files test_files.py)

if(HPCPROBES_SANITIZE)
  add_skipped_test(compatibility.interface "not under a sanitizer: it adds symbols of its own")
else()
  add_pytest(compatibility.interface test_interface.py)
endif()
