target_sources(pmmpi_core PRIVATE
  attach.c detach.c phase_queue.c protocol.c daemon/closing_line.c daemon/connections.c
  daemon/daemon.c daemon/marks.c daemon/node_run.c daemon/phases.c daemon/process.c
  daemon/watched_ranks.c)
