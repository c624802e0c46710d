include(HpcprobesFind)
hpcprobes_find_library(CMocka cmocka.h cmocka)
