cmake_minimum_required(VERSION 3.20)
include(cmake/Version.cmake)
project(hpcprobes VERSION ${HPCPROBES_VERSION} LANGUAGES C)
include(cmake/Suite.cmake)

option(HPCPROBES_ROOFLINE "Build libroofline" ON)
option(HPCPROBES_PMMPI "Build libpmmpi" ON)
option(HPCPROBES_MPIDBG "Build libmpidbg" ON)

foreach(library IN ITEMS roofline pmmpi mpidbg)
  string(TOUPPER "HPCPROBES_${library}" switch)
  if(${switch})
    add_subdirectory(lib${library})
  else()
    hpcprobes_summary("lib${library}" OFF "${switch} is OFF")
  endif()
endforeach()

hpcprobes_finish()
