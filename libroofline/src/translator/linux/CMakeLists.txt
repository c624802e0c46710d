roofline_add_unsanitized_sources(
  cancellation.c code_file.c elf_image.c mappings.c modules.c page_faults.c signals.c space.c
  syscalls.c)
