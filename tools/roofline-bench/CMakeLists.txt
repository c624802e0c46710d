# Each set's file is empty on other architectures, and needs no -m flag on its own.
add_library(roofline_bench_kernels STATIC
  kernels/kernels.c kernels/aarch64/neon.c kernels/portable/portable.c
  kernels/x86/avx.c kernels/x86/avx2.c kernels/x86/avx512.c kernels/x86/sse2.c
  kernels/x86/fma128.c kernels/x86/integers.c kernels/x86/strings.c)
target_include_directories(roofline_bench_kernels PUBLIC .)
# The loops in C must be the same in every kind of build.
target_compile_options(roofline_bench_kernels PRIVATE -O2 -ffp-contract=fast
  -fno-associative-math -fno-tree-vectorize -fno-tree-slp-vectorize -fno-sanitize=all)

find_package(Hwloc QUIET)
add_library(roofline_bench_parts STATIC
  area.c machine.c memory_limit.c plan.c progress.c runner.c score.c sizes.c survey.c tables.c
  team.c trace.c)
target_link_libraries(roofline_bench_parts PUBLIC
  roofline_bench_kernels hpcprobes_common Hwloc::Hwloc)

add_executable(roofline_bench main.c options.c)
target_link_libraries(roofline_bench PRIVATE roofline_bench_parts)
target_compile_definitions(roofline_bench PRIVATE HPCPROBES_VERSION="${HPCPROBES_VERSION}")
set_target_properties(roofline_bench PROPERTIES OUTPUT_NAME roofline-bench)
install(TARGETS roofline_bench)
