target_sources(roofline PRIVATE topology.c)

get_target_property(has_translator roofline ROOFLINE_HAVE_EXACT)
if(has_translator)
  roofline_add_unsanitized_sources(
    bursts.c coverage.c drain.c overhead.c profile.c recorder.c regions.c site_counts.c sites.c
    traffic.c caches/geometry.c caches/job_memory.c caches/model.c
    ../translator/x86_64/address_trace.c)
  target_link_libraries(roofline_core PUBLIC ${CMAKE_DL_LIBS})
else()
  target_sources(roofline_core PRIVATE no_traffic.c)
endif()
