# Finds one MPI, with a launcher and a Fortran wrapper that belong to its C library.
#
# On Debian, installing Open MPI takes over mpicc and mpiexec, and the two can even name different
# MPIs. So the C wrapper decides: the user's, or else the first on PATH, which gives way to MPICH's
# if they stand in one folder. The other programs are taken from beside it, with its suffix.
macro(hpcprobes_find_mpi)
  _hpcprobes_choose_mpi_programs()
  find_package(MPI QUIET COMPONENTS C)
  if(MPI_C_FOUND AND HPCPROBES_HAVE_FORTRAN)
    find_package(MPI QUIET COMPONENTS C OPTIONAL_COMPONENTS Fortran)
  endif()
endmacro()

function(_hpcprobes_choose_mpi_programs)
  if(DEFINED MPI_EXECUTABLE_SUFFIX OR MPI_HOME OR DEFINED ENV{MPI_HOME})
    return()
  endif()
  if(MPI_C_COMPILER)
    get_filename_component(wrapper "${MPI_C_COMPILER}" PROGRAM)
  elseif(CMAKE_C_COMPILER MATCHES "/mpicc[^/]*$")
    set(wrapper "${CMAKE_C_COMPILER}")
  elseif(NOT DEFINED ENV{CRAYPE_VERSION}) # Cray's cc brings its own MPI.
    find_program(HPCPROBES_FIRST_MPICC NAMES mpicc mpicc.mpich NAMES_PER_DIR)
    mark_as_advanced(HPCPROBES_FIRST_MPICC)
    set(wrapper "${HPCPROBES_FIRST_MPICC}")
    if(EXISTS "${wrapper}.mpich")
      string(APPEND wrapper ".mpich")
    endif()
  endif()
  if(NOT wrapper MATCHES "^(.*)/mpicc([^/]*)$")
    return()
  endif()
  set(folder "${CMAKE_MATCH_1}")
  set(suffix "${CMAKE_MATCH_2}")
  if(NOT suffix AND IS_SYMLINK "/etc/alternatives/mpi" AND folder MATCHES "^(/usr)?/bin$")
    file(READ_SYMLINK "/etc/alternatives/mpi" alternative)
    get_filename_component(suffix "${alternative}" LAST_EXT)
  endif()

  # Forced, or CMake would take a bare "mpicc" from the command line for a file in this folder.
  set(MPI_C_COMPILER "${wrapper}" CACHE FILEPATH "MPI compiler for C" FORCE)
  if(EXISTS "${folder}/mpif90${suffix}")
    set(MPI_Fortran_COMPILER "${folder}/mpif90${suffix}" CACHE FILEPATH "MPI compiler for Fortran")
  endif()
  if(EXISTS "${folder}/mpiexec${suffix}")
    set(MPIEXEC_EXECUTABLE "${folder}/mpiexec${suffix}" CACHE FILEPATH "MPI launcher")
  endif()
endfunction()

# Gives a target's users the MPI that was found for <language>, as plain paths. MPI::MPI_C would
# have to be found again in their project, which fails without C and may find another MPI.
function(hpcprobes_carry_mpi target scope language)
  target_include_directories(${target} SYSTEM ${scope} ${MPI_${language}_INCLUDE_DIRS})
  target_compile_definitions(${target} ${scope} ${MPI_${language}_COMPILE_DEFINITIONS})
  target_link_libraries(${target} ${scope} ${MPI_${language}_LIBRARIES})
endfunction()
