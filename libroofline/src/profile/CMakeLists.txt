target_sources(roofline_core PRIVATE
  json_stream.c no_counts.c process.c profile_file.c profiler.c samples.c)
