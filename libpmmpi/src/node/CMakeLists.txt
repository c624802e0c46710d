target_sources(pmmpi_core PRIVATE
  cpu_time.c energy_total.c monitor.c monitor_records.c node_key.c node_meter.c settings.c
  shared_accelerators.c source_list.c)
