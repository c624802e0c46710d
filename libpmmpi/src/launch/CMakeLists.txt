target_sources(pmmpi_core PRIVATE
  launch.c launch_file.c rank_set.c shared_run.c)
