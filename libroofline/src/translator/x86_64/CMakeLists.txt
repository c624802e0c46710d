roofline_add_unsanitized_sources(
  blocks.c cost.c counting.c emit.c exit.c fragment.c gate.S instruction.c lookup.c machine.c
  source_check.c spill.c superblock.c trace_builder.c transfer.c translate.c)
