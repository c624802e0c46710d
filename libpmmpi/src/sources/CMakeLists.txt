target_sources(pmmpi_core PRIVATE
  channel.c cpu_ticks.c cray.c hwmon.c meters.c model.c nvml.c perf.c plausibility.c powercap.c
  source.c sysfs.c)
