include(HpcprobesFind)
hpcprobes_find_library(LibElf gelf.h elf)
