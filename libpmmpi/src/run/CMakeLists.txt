target_sources(pmmpi_core PRIVATE
  attach.c closing_line.c connections.c daemon.c detach.c marks.c node_run.c protocol.c
  watched_ranks.c)
