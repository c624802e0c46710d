set(sources "${HPCPROBES_ROOT}/libroofline/src")
add_cmocka_test(roofline.traffic.model test_model.c hpcprobes_common)
target_sources(test_roofline_traffic_model PRIVATE
  "${sources}/traffic/caches/geometry.c" "${sources}/traffic/caches/model.c")
target_include_directories(test_roofline_traffic_model PRIVATE "${sources}")
add_cmocka_test(roofline.traffic.bursts test_bursts.c hpcprobes_common)
target_sources(test_roofline_traffic_bursts PRIVATE
  "${sources}/traffic/bursts.c" "${sources}/traffic/coverage.c")
target_include_directories(test_roofline_traffic_bursts PRIVATE "${sources}")
add_cmocka_test(roofline.traffic.overhead test_overhead.c hpcprobes_common)
target_sources(test_roofline_traffic_overhead PRIVATE "${sources}/traffic/overhead.c")
target_include_directories(test_roofline_traffic_overhead PRIVATE "${sources}")

# The traffic that the tests expect is that of these loops, as an optimising compiler makes them.
add_executable(traffic_kernel run_kernel.c kernels.c)
target_compile_options(traffic_kernel PRIVATE -O3 -ffp-contract=fast -fno-sanitize=all)
target_link_libraries(traffic_kernel PRIVATE roofline::roofline Threads::Threads)
add_executable(traffic_phases phases.c)
target_compile_options(traffic_phases PRIVATE -O2 -fno-sanitize=all)
target_link_libraries(traffic_phases PRIVATE roofline::roofline)

add_pytest(roofline.traffic.kernels test_traffic.py)
add_pytest(roofline.traffic.while_recording test_while_recording.py)
