set(counters "${HPCPROBES_ROOT}/libroofline/src/counters/papi")
add_cmocka_test(roofline.weights test_weights.c hpcprobes_common)
target_sources(test_roofline_weights PRIVATE
  "${counters}/event_list.c" "${counters}/families.c")
target_include_directories(test_roofline_weights PRIVATE
  "${counters}" "${HPCPROBES_ROOT}/libroofline/src")

get_target_property(has_papi roofline ROOFLINE_HAVE_PAPI)
if(has_papi AND OpenMP_C_FOUND)
  find_package(PAPI QUIET)
  add_cmocka_test(roofline.papi test_papi.c roofline_rows OpenMP::OpenMP_C PAPI::PAPI)
  add_cmocka_test(roofline.multiplexing test_multiplexing.c roofline_rows PAPI::PAPI)
  target_sources(test_roofline_papi PRIVATE perf_stand_in.c)
  target_sources(test_roofline_multiplexing PRIVATE perf_stand_in.c)
  add_cmocka_test(roofline.families test_families.c roofline_rows PAPI::PAPI)
else()
  add_skipped_test(roofline.papi "needs PAPI and OpenMP")
endif()
