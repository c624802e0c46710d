add_executable(run_kernels run_kernels.c)
target_link_libraries(run_kernels PRIVATE roofline_bench_kernels roofline::roofline)
# Built here too, so that the linters see it.
add_library(no_sampler OBJECT no_sampler.c)
target_link_libraries(no_sampler PRIVATE roofline::roofline)

add_cmocka_test(tools.roofline_bench.parts test_parts.c roofline_bench_parts)
add_pytest(tools.roofline_bench.kernels test_kernels.py)
add_pytest(tools.roofline_bench.plan test_plan.py QUICK)
add_pytest(tools.roofline_bench.program test_program.py PROCESSORS 2)
