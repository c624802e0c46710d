include(HpcprobesFind)
hpcprobes_find_library(PAPI papi.h papi)
