target_sources(pmmpi_core PRIVATE
  journal.c log_files.c log_state.c log_store.c metadata.c recovery.c lock/file_locks.c
  lock/log_lock.c lock/owner.c node_files/accelerator_log.c node_files/node_files.c
  node_files/phase_log.c)
