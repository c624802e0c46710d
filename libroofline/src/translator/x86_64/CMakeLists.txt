roofline_add_unsanitized_sources(
  blocks.c cost.c counting.c emit.c exit.c fragment.c gate.S head.c inline_cache.c instruction.c
  lookup.c machine.c returns.c source_check.c spill.c superblock.c trace_builder.c
  transfer.c translate.c)
