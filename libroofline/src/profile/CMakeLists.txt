target_sources(roofline_core PRIVATE json_stream.c process.c profile_file.c profiler.c samples.c)

get_target_property(has_exact roofline ROOFLINE_HAVE_EXACT)
if(has_exact)
  target_sources(roofline_core PRIVATE counts.c flow_graph.c hash_table.c traffic_rows.c)
else()
  target_sources(roofline_core PRIVATE no_counts.c)
endif()
