"""The logs of libpmmpi. `hpcprobes.pmmpi.log.read_log` is the way in."""
