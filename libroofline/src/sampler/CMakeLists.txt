target_sources(roofline_core PRIVATE
  activity.c interrupted_wait.c load.c module_file.c modules.c sampled_thread.c sampler.c
  signal_stack.c thread_time.c tick_handler.c ticker.c)
# For timer_create, before glibc 2.34.
target_link_libraries(roofline_core PUBLIC rt)
