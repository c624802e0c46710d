target_sources(roofline PRIVATE topology.c)
target_sources(roofline_core PRIVATE no_traffic.c)
