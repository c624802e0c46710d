# The table that ends a configure run: what is on, what is off, and why.

function(hpcprobes_summary feature state detail)
  string(SUBSTRING "${feature}                              " 0 28 line)
  if(state)
    string(APPEND line "on   ${detail}")
  else()
    string(APPEND line "off  ${detail}")
  endif()
  set_property(GLOBAL APPEND_STRING PROPERTY hpcprobes_summary "\n     ${line}")
endfunction()

function(hpcprobes_print_summary)
  get_property(lines GLOBAL PROPERTY hpcprobes_summary)
  if(lines MATCHES "Zydis 4 not found")
    string(APPEND lines "\n
   Without Zydis, libroofline counts nothing by itself: a profile has each function's time, but no
   loops, flops, traffic or verdicts. `mpidbg why` names each rank's call, but not its arguments.
   To build it too, name its source folder or git URL in -DHPCPROBES_ZYDIS_SOURCE.")
  endif()
  message(STATUS "hpcprobes ${HPCPROBES_VERSION}:${lines}")
  set_property(GLOBAL PROPERTY hpcprobes_summary "")
endfunction()

# Stops the configure run over a dependency that a library cannot do without.
function(hpcprobes_missing library dependency debian_packages)
  string(TOUPPER "HPCPROBES_${library}" switch)
  message(FATAL_ERROR "lib${library} needs ${dependency} (on Debian: ${debian_packages}). Install "
    "it, name its prefix in CMAKE_PREFIX_PATH, or build the suite with -D${switch}=OFF.")
endfunction()
