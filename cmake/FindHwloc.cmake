include(HpcprobesFind)
hpcprobes_find_library(Hwloc hwloc.h hwloc)
