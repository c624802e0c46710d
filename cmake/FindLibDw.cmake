include(HpcprobesFind)
hpcprobes_find_library(LibDw elfutils/libdwfl.h dw)
