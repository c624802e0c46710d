set(sources all_threads.c exact.c snapshot.c uncounted_threads.c)
target_sources(roofline_regions_core PRIVATE ${sources})
# A sanitizer's checks would be calls out of the cache, and it can't see the translator's locks.
set_source_files_properties(${sources} TARGET_DIRECTORY roofline_regions_core PROPERTIES
  COMPILE_OPTIONS -fno-sanitize=address,thread)
