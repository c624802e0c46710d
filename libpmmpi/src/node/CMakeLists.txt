target_sources(pmmpi_core PRIVATE
  monitor.c node_meter.c settings.c source_list.c ticker.c)
