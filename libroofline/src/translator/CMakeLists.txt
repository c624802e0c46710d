# Adds sources that run wherever the program stops, which may be inside a sanitizer's own
# bookkeeping. That is the translator, and the hooks of its clients.
function(roofline_add_unsanitized_sources)
  list(TRANSFORM ARGN PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
  target_sources(roofline PRIVATE ${ARGN})
  set_property(SOURCE ${ARGN} TARGET_DIRECTORY roofline
    APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=address,thread)
  # The C compiler assembles, so that a project that takes us in needs no further language.
  list(FILTER ARGN INCLUDE REGEX "\\.S$")
  set_property(SOURCE ${ARGN} TARGET_DIRECTORY roofline PROPERTY LANGUAGE C)
  set_property(SOURCE ${ARGN} TARGET_DIRECTORY roofline
    APPEND PROPERTY COMPILE_OPTIONS -xassembler-with-cpp)
endfunction()

target_link_libraries(roofline PRIVATE Zydis::Zydis)
# The program may stop inside the dynamic linker, which then can't be asked to bind a function.
target_link_options(roofline PRIVATE "LINKER:-z,now")
