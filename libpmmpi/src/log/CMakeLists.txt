target_sources(pmmpi_core PRIVATE
  accelerator_log.c file_locks.c journal.c log_files.c log_lock.c log_state.c log_store.c
  metadata.c node_files.c owner.c phase_log.c recovery.c)
