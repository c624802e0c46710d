target_sources(pmmpi_core PRIVATE
  channel.c cray.c hwmon.c meters.c model.c nvml.c perf.c plausibility.c powercap.c source.c
  sysfs.c)
