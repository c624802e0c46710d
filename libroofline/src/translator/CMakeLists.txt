target_link_libraries(roofline_core PUBLIC Zydis::Zydis)
# The program may stop inside the dynamic linker, which then can't be asked to bind a function.
target_link_options(roofline_core INTERFACE "LINKER:-z,now")

# Adds sources of the translator, or of a client that the preload library holds too.
function(roofline_add_unsanitized_sources)
  list(TRANSFORM ARGN PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
  target_sources(roofline_core PRIVATE ${ARGN})
  # The C compiler assembles, so that a project that takes us in needs no further language.
  list(FILTER ARGN INCLUDE REGEX "\\.S$")
  set_source_files_properties(${ARGN} TARGET_DIRECTORY roofline_core PROPERTIES
    LANGUAGE C COMPILE_OPTIONS -xassembler-with-cpp)
endfunction()

roofline_add_unsanitized_sources(
  cache.c callbacks.c clients.c code_map.c context.c counters.c detach.c dispatch.c edges.c
  entrance.c faults.c refresh.c traces.c)
add_subdirectory(linux)
add_subdirectory(x86_64)
