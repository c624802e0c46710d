include(CMakePackageConfigHelpers)

# Defines, installs and exports the shared library <name>::<name>.
#
#   PREFIX       the only symbols that it exports start with this
#   SOURCES      its C files
#   LINK         what it links privately
#   DESCRIPTION  for pkg-config, as are PC_CFLAGS and PC_LIBS: flags that its users need too
function(hpcprobes_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PREFIX;DESCRIPTION" "SOURCES;LINK;PC_CFLAGS;PC_LIBS")

  add_library(${name} SHARED ${arg_SOURCES})
  add_library(${name}::${name} ALIAS ${name})
  target_link_libraries(${name} PRIVATE hpcprobes_common ${arg_LINK})
  # The second folder lets programs spell the header without its directory.
  target_include_directories(${name}
    PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
           "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include/${name}>"
           "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>"
           "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/${name}>"
    PRIVATE src)

  set(exports "${CMAKE_CURRENT_BINARY_DIR}/exports.map")
  file(CONFIGURE OUTPUT "${exports}" CONTENT "{ global: ${arg_PREFIX}*; local: *; };\n")
  target_link_options(${name} PRIVATE "LINKER:--version-script=${exports}" "LINKER:--as-needed")
  set_target_properties(${name} PROPERTIES
    VERSION ${HPCPROBES_VERSION} SOVERSION 0 LINK_DEPENDS "${exports}")

  install(TARGETS ${name} EXPORT ${name}-targets)
  install(DIRECTORY include/ TYPE INCLUDE)
  _hpcprobes_install_cmake_package(${name})
  hpcprobes_install_pkgconfig(${name} ${name}
    "${arg_DESCRIPTION}" "${arg_PC_CFLAGS}" "${arg_PC_LIBS}")
endfunction()

# The package looks for no dependencies, so it works whichever languages its user enables.
function(_hpcprobes_install_cmake_package name)
  set(destination "${CMAKE_INSTALL_LIBDIR}/cmake/${name}")
  install(EXPORT ${name}-targets NAMESPACE ${name}:: DESTINATION "${destination}")
  configure_file("${HPCPROBES_ROOT}/cmake/config.cmake.in" ${name}-config.cmake @ONLY)
  # Every release keeps the interface of those before it.
  write_basic_package_version_file(${name}-config-version.cmake
    VERSION ${HPCPROBES_VERSION} COMPATIBILITY AnyNewerVersion)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${name}-config.cmake"
                "${CMAKE_CURRENT_BINARY_DIR}/${name}-config-version.cmake"
          DESTINATION "${destination}")
endfunction()

# Installs <package>.pc, which links the library <name>.
function(hpcprobes_install_pkgconfig package name description cflags libs)
  list(JOIN cflags " " cflags)
  list(JOIN libs " " libs)
  file(RELATIVE_PATH pc_to_prefix
    "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
  string(REGEX REPLACE "/$" "" pc_to_prefix "${pc_to_prefix}")
  file(RELATIVE_PATH libdir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  file(RELATIVE_PATH includedir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  # The loader doesn't look in a prefix like ~/.local unless the program names it.
  set(rpath "-Wl,-rpath,\${libdir}")
  if(CMAKE_INSTALL_PREFIX STREQUAL "/usr")
    set(rpath "")
  endif()
  configure_file("${HPCPROBES_ROOT}/cmake/library.pc.in" ${package}.pc @ONLY)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${package}.pc"
    DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()
