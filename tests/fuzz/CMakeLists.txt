# With libFuzzer where the build has its instrumentation, and elsewhere only to replay inputs.
function(add_fuzz_target name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(fuzz_${name} fuzz_${name}.c ${arg_SOURCES})
  target_link_libraries(fuzz_${name} PRIVATE ${arg_LINK})
  target_include_directories(fuzz_${name} PRIVATE ../support)
  add_dependencies(fuzz_targets fuzz_${name})
  if(HPCPROBES_SANITIZE MATCHES "fuzzer")
    target_compile_definitions(fuzz_${name} PRIVATE HAVE_LIBFUZZER)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE replay.c)
  endif()
endfunction()

add_custom_target(fuzz_targets)

if(TARGET mpidbg)
  add_fuzz_target(core SOURCES questions.c scratch.c LINK mpidbg::mpidbg)
  add_fuzz_target(memory SOURCES questions.c LINK mpidbg::mpidbg)
endif()

find_package(Jansson QUIET)
if(TARGET mpidbg AND Jansson_FOUND)
  set(tool "${HPCPROBES_ROOT}/tools/mpidbg")
  add_fuzz_target(saved SOURCES questions.c scratch.c "${tool}/json_file.c" "${tool}/saved.c"
    LINK mpidbg_answers Jansson::Jansson)
endif()

if(TARGET pmmpi)
  add_fuzz_target(counters SOURCES scratch.c LINK pmmpi_core)
  target_link_options(fuzz_counters PRIVATE "LINKER:--wrap=syscall")
  add_fuzz_target(recovery SOURCES scratch.c LINK pmmpi_core)
endif()

add_pytest(fuzz test_fuzz.py)
