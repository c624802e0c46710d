# The MPIs that libmpidbg is tested against: the build's own, Debian's two, and any that are named.
#
# The global property tested_mpis lists their names, such as mpich-4.0.2. Each has the properties
# <name>_family, _wrapper, _zoo and _environment; the last tells a test all of this.
include_guard(GLOBAL)

set(HPCPROBES_VERIFY_MPICC "" CACHE STRING
  "C compiler wrappers of further MPIs to test libmpidbg against")

# conda-forge's wrappers call a compiler that may not be installed.
set(_hpcprobes_wrapper_environment "MPICH_CC=${CMAKE_C_COMPILER}" "OMPI_CC=${CMAKE_C_COMPILER}")

# Sets `family` and `version` from the wrapper's mpi.h. The family is empty if there is none.
function(_hpcprobes_identify_mpi wrapper)
  execute_process(
    COMMAND "${CMAKE_COMMAND}" -E env ${_hpcprobes_wrapper_environment}
            "${wrapper}" -E -dM -include mpi.h -x c /dev/null
    OUTPUT_VARIABLE macros ERROR_QUIET)
  set(family "" PARENT_SCOPE)
  if(macros MATCHES "#define MPICH_VERSION \"([0-9a-z.]+)")
    set(family mpich PARENT_SCOPE)
    set(version "${CMAKE_MATCH_1}" PARENT_SCOPE)
  elseif(macros MATCHES "#define MPI_ABI_VERSION " AND NOT macros MATCHES "#define OPEN_MPI ")
    # The header of the standard ABI doesn't say whose it is.
    set(family mpich PARENT_SCOPE)
    set(version abi PARENT_SCOPE)
  elseif(macros MATCHES "#define OPEN_MPI ")
    set(numbers "")
    foreach(part IN ITEMS MAJOR MINOR RELEASE)
      string(REGEX MATCH "#define OMPI_${part}_VERSION ([0-9]+)" unused "${macros}")
      list(APPEND numbers "${CMAKE_MATCH_1}")
    endforeach()
    list(JOIN numbers "." numbers)
    set(family openmpi PARENT_SCOPE)
    set(version "${numbers}" PARENT_SCOPE)
  endif()
endfunction()

function(_hpcprobes_add_tested_mpi wrapper is_required)
  get_property(names GLOBAL PROPERTY tested_mpis)
  _hpcprobes_identify_mpi("${wrapper}")
  set(name "${family}-${version}")
  if(NOT family AND is_required)
    message(FATAL_ERROR "HPCPROBES_VERIFY_MPICC: ${wrapper} is no working C compiler wrapper of "
      "MPICH, Open MPI or one of their derivatives")
  elseif(NOT family OR (name IN_LIST names AND NOT is_required))
    return()
  elseif(name IN_LIST names)
    list(LENGTH names count)
    string(APPEND name "-${count}")
  endif()

  set(zoo "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/type_zoo_${name}")
  string(REGEX REPLACE "mpicc(_abi)?([^/]*)$" "mpiexec\\2" launcher "${wrapper}")
  if(wrapper STREQUAL MPI_C_COMPILER)
    set(zoo "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/type_zoo")
    set(launcher "${MPIEXEC_EXECUTABLE}")
  endif()
  # Some wrappers leave it to the user to make their library found.
  string(REGEX REPLACE "/bin/[^/]*$" "/lib" libraries "${wrapper}")
  set_property(GLOBAL APPEND PROPERTY tested_mpis "${name}")
  if(is_required)
    set_property(GLOBAL APPEND PROPERTY further_mpis "${name}")
  endif()
  set_property(GLOBAL PROPERTY ${name}_family "${family}")
  set_property(GLOBAL PROPERTY ${name}_wrapper "${wrapper}")
  set_property(GLOBAL PROPERTY ${name}_zoo "${zoo}")
  set_property(GLOBAL PROPERTY ${name}_environment ${_hpcprobes_wrapper_environment}
    "HPCPROBES_TEST_MPI=${name}" "HPCPROBES_TEST_ZOO=${zoo}" "HPCPROBES_TEST_MPICC=${wrapper}"
    "HPCPROBES_TEST_MPIEXEC=${launcher}" "LD_RUN_PATH=${libraries}"
    # As root, with more ranks than cores, and with no daemon for a process that is on its own.
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_ess_singleton_isolated=1
    OMPI_MCA_pml=ob1 OMPI_MCA_mpi_yield_when_idle=1
    # Looking for networks and devices takes most of a short job's time, above all under gdb.
    I_MPI_FABRICS=shm OMPI_MCA_btl=^ofi,openib,tcp,uct OMPI_MCA_osc=^ucx
    HWLOC_PLUGINS_PATH=/dev/null
    # Open MPI's launcher would wait a second between the signals that end a job.
    OMPI_MCA_odls_base_sigkill_timeout=0)
  hpcprobes_summary("  libmpidbg against" ON "${name}, ${wrapper}")
endfunction()

function(hpcprobes_find_tested_mpis)
  foreach(wrapper IN ITEMS "${MPI_C_COMPILER}" /usr/bin/mpicc.mpich /usr/bin/mpicc.openmpi)
    _hpcprobes_add_tested_mpi("${wrapper}" OFF)
  endforeach()
  foreach(named IN LISTS HPCPROBES_VERIFY_MPICC)
    get_filename_component(wrapper "${named}" PROGRAM)
    if(NOT wrapper)
      set(wrapper "${named}")
    endif()
    if(NOT wrapper STREQUAL MPI_C_COMPILER)
      _hpcprobes_add_tested_mpi("${wrapper}" ON)
    endif()
  endforeach()
endfunction()

# Registers a pytest file as mpidbg.<mpi>.<topic>, for each of them.
function(add_pytest_for_each_mpi topic file)
  get_property(mpis GLOBAL PROPERTY tested_mpis)
  foreach(mpi IN LISTS mpis)
    get_property(environment GLOBAL PROPERTY ${mpi}_environment)
    add_pytest(mpidbg.${mpi}.${topic} "${file}" ${ARGN})
    set_property(TEST mpidbg.${mpi}.${topic} APPEND PROPERTY ENVIRONMENT ${environment})
  endforeach()
endfunction()
