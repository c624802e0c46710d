cmake_minimum_required(VERSION 3.20)
include(../cmake/Version.cmake)
project(mpidbg VERSION ${HPCPROBES_VERSION} LANGUAGES C)
include(../cmake/Suite.cmake)

find_package(LibElf QUIET)
if(NOT LibElf_FOUND)
  hpcprobes_missing(mpidbg "libelf" libelf-dev)
endif()
find_package(LibDw QUIET)
if(NOT LibDw_FOUND)
  hpcprobes_missing(mpidbg "libdw" libdw-dev)
endif()
hpcprobes_summary("libmpidbg" ON "${LibElf_LIBRARY}, ${LibDw_LIBRARY}")

hpcprobes_add_library(mpidbg
  PREFIX mpid_
  DESCRIPTION "Explains the MPI handles of a stopped process or a core file"
  SOURCES
    src/address_list.c src/error.c src/memory.c src/module_ranges.c src/process.c
    src/comm/handle.c src/comm/lookup.c src/comm/topology.c
    src/datatype/contents.c src/datatype/freed.c src/datatype/handle.c src/datatype/lookup.c
    src/request/handle.c src/request/queues.c
    src/typemap/builder.c src/typemap/constructors.c src/typemap/create.c src/typemap/fingerprint.c
    src/typemap/from_target.c src/typemap/match.c src/typemap/node.c src/typemap/overlap.c
    src/typemap/queries.c src/typemap/sweep.c
    src/backends/arguments.c src/backends/comm_index.c src/backends/heap_pointers.c
    src/backends/scan.c
    src/backends/mpich/abi_handles.c src/backends/mpich/builtins.c src/backends/mpich/comm_tables.c
    src/backends/mpich/comms.c src/backends/mpich/contents.c src/backends/mpich/datatypes.c
    src/backends/mpich/handles.c src/backends/mpich/members.c src/backends/mpich/mpich.c
    src/backends/mpich/pool.c src/backends/mpich/product.c src/backends/mpich/tables.c
    src/backends/mpich/topology.c
    src/backends/mpich/requests/endpoints.c src/backends/mpich/requests/envelopes.c
    src/backends/mpich/requests/queues.c src/backends/mpich/requests/request.c
    src/backends/mpich/requests/tables.c
    src/backends/openmpi/builtins.c src/backends/openmpi/comms.c src/backends/openmpi/datatypes.c
    src/backends/openmpi/heap.c src/backends/openmpi/members.c src/backends/openmpi/openmpi.c
    src/backends/openmpi/queues.c src/backends/openmpi/requests.c src/backends/openmpi/tables.c
    src/backends/openmpi/topology.c
    src/backends/ucx/queues.c src/backends/ucx/requests.c
    src/model/combiners.c src/model/predefined.c
    src/targets/core.c src/targets/core_layout.c src/targets/elf_symbols.c src/targets/live.c
    src/targets/mappings.c src/targets/procfs.c src/targets/threads.c src/targets/tracer.c
  LINK LibDw::LibDw LibElf::LibElf ${CMAKE_DL_LIBS})
add_subdirectory(src/stack)

hpcprobes_finish()
