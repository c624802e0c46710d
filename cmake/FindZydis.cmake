# Zydis as it is installed, or built from HPCPROBES_ZYDIS_SOURCE: many clusters don't package it.
include(HpcprobesFind)

set(HPCPROBES_ZYDIS_SOURCE "" CACHE STRING "A folder or a git URL to build Zydis 4 from")
set(HPCPROBES_ZYDIS_TAG v4.0.0 CACHE STRING "The tag to take, if that is a git URL")

function(_hpcprobes_build_zydis)
  include(FetchContent)
  if(HPCPROBES_ZYDIS_SOURCE MATCHES "://|^[^/]+@[^/]+:")
    FetchContent_Declare(zydis GIT_REPOSITORY "${HPCPROBES_ZYDIS_SOURCE}"
      GIT_TAG "${HPCPROBES_ZYDIS_TAG}" SOURCE_SUBDIR added-below)
    FetchContent_MakeAvailable(zydis)
  else()
    get_filename_component(zydis_SOURCE_DIR "${HPCPROBES_ZYDIS_SOURCE}" ABSOLUTE
      BASE_DIR "${CMAKE_SOURCE_DIR}")
  endif()
  foreach(file IN ITEMS include/Zydis/Encoder.h dependencies/zycore/CMakeLists.txt)
    if(NOT EXISTS "${zydis_SOURCE_DIR}/${file}")
      message(FATAL_ERROR "HPCPROBES_ZYDIS_SOURCE: ${zydis_SOURCE_DIR} has no ${file}. It must "
        "hold Zydis 4 with its submodule, as `git clone --recursive` leaves it.")
    endif()
  endforeach()

  # It becomes a private part of our libraries, so none of it is installed.
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  foreach(part IN ITEMS SHARED_LIB EXAMPLES TOOLS TESTS DOXYGEN)
    set(ZYDIS_BUILD_${part} OFF)
  endforeach()
  add_subdirectory("${zydis_SOURCE_DIR}" "${HPCPROBES_ROOT_BINARY_DIR}/zydis" EXCLUDE_FROM_ALL)
  foreach(target IN ITEMS Zydis Zycore)
    target_compile_options(${target} PRIVATE -w -fno-sanitize=all)
    get_target_property(headers ${target} INTERFACE_INCLUDE_DIRECTORIES)
    set_target_properties(${target} PROPERTIES INTERFACE_SYSTEM_INCLUDE_DIRECTORIES "${headers}")
  endforeach()
  if(NOT TARGET Zydis::Zydis)
    add_library(Zydis::Zydis ALIAS Zydis)
  endif()
endfunction()

if(HPCPROBES_ZYDIS_SOURCE)
  if(NOT TARGET Zydis)
    _hpcprobes_build_zydis()
  endif()
  set(Zydis_FOUND TRUE)
  set(Zydis_LIBRARY "Zydis from ${HPCPROBES_ZYDIS_SOURCE}")
else()
  # The encoder came with version 4.
  hpcprobes_find_library(Zydis Zydis/Encoder.h Zydis)
endif()
