roofline_add_unsanitized_sources(
  borrow.c bystanders.c cache.c callbacks.c census.c code_map.c context.c dispatch.c draft.c emit.c
  entrance.c exact.c exit.c faults.c gate.S instruction.c lapse.c lookup.c mappings.c role.c
  stretch.c syscalls.c tally.c traces.c transfer.c translate.c weight.c)
