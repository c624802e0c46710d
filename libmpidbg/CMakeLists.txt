cmake_minimum_required(VERSION 3.20)
include(../cmake/Version.cmake)
project(mpidbg VERSION ${HPCPROBES_VERSION} LANGUAGES C)
include(../cmake/Suite.cmake)

find_package(LibElf QUIET)
if(NOT LibElf_FOUND)
  hpcprobes_missing(mpidbg "libelf" libelf-dev)
endif()
hpcprobes_summary("libmpidbg" ON "${LibElf_LIBRARY}")

hpcprobes_add_library(mpidbg
  PREFIX mpid_
  DESCRIPTION "Explains the MPI handles of a stopped process or a core file"
  SOURCES
    src/combiners.c src/error.c src/memory.c src/module_ranges.c src/predefined.c src/process.c
    src/type_contents.c src/type_handle.c src/type_lookup.c
    src/targets/core.c src/targets/core_layout.c src/targets/elf_symbols.c src/targets/live.c
    src/targets/mappings.c src/targets/procfs.c src/targets/tracer.c
    src/backends/mpich/builtins.c src/backends/mpich/contents.c src/backends/mpich/datatypes.c
    src/backends/mpich/tables.c
  LINK LibElf::LibElf)

hpcprobes_finish()
