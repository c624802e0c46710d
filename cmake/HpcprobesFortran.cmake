include(CheckLanguage)
include(CheckSourceCompiles)

option(HPCPROBES_FORTRAN "Build the Fortran modules where there is a compiler" ON)

# Sets HPCPROBES_HAVE_FORTRAN, or else HPCPROBES_WHY_NO_FORTRAN. A macro, as enable_language needs.
macro(hpcprobes_enable_fortran)
  set(HPCPROBES_HAVE_FORTRAN OFF)
  set(HPCPROBES_WHY_NO_FORTRAN "HPCPROBES_FORTRAN is OFF")
  if(HPCPROBES_FORTRAN)
    set(HPCPROBES_WHY_NO_FORTRAN "no Fortran compiler found (gfortran)")
    check_language(Fortran)
  endif()
  if(HPCPROBES_FORTRAN AND CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
    set(HPCPROBES_WHY_NO_FORTRAN "the compiler lacks Fortran 2018 C strings (gfortran 12 has them)")
    check_source_compiles(Fortran "
      subroutine take(text) bind(C)
        character(len=*), intent(in) :: text
      end subroutine
      end" HPCPROBES_FORTRAN_HAS_C_STRINGS)
    set(HPCPROBES_HAVE_FORTRAN ${HPCPROBES_FORTRAN_HAS_C_STRINGS})
  endif()
endmacro()

# Defines <library>::fortran. The module holds only interfaces, so there is no code to link, and
# its source is installed for users of other compilers.
function(hpcprobes_add_fortran_module library module)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/fortran/${module}.f90")
  set(destination "${CMAKE_INSTALL_INCLUDEDIR}/${library}")
  install(FILES "${source}" DESTINATION "${destination}")
  if(NOT HPCPROBES_HAVE_FORTRAN)
    hpcprobes_summary("  Fortran module" OFF "${HPCPROBES_WHY_NO_FORTRAN}")
    return()
  endif()
  hpcprobes_summary("  Fortran module" ON "${CMAKE_Fortran_COMPILER}")

  set(module_dir "${CMAKE_CURRENT_BINARY_DIR}/modules")
  file(MAKE_DIRECTORY "${module_dir}")
  add_library(${library}_module OBJECT "${source}")
  set_target_properties(${library}_module PROPERTIES Fortran_MODULE_DIRECTORY "${module_dir}")

  add_library(${library}_fortran INTERFACE)
  add_library(${library}::fortran ALIAS ${library}_fortran)
  set_target_properties(${library}_fortran PROPERTIES EXPORT_NAME fortran)
  target_include_directories(${library}_fortran INTERFACE "$<BUILD_INTERFACE:${module_dir}>")
  target_link_libraries(${library}_fortran
    INTERFACE ${library} "$<BUILD_INTERFACE:${library}_module>")
  install(TARGETS ${library}_fortran EXPORT ${library}-targets)
  install(DIRECTORY "${module_dir}/" DESTINATION "${destination}" FILES_MATCHING PATTERN "*.mod")
endfunction()
