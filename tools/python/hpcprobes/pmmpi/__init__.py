"""The logs of libpmmpi, which `hpcprobes.pmmpi.log.read_log` reads, and `phase` for programs."""

from hpcprobes.pmmpi.phases import phase

__all__ = ["phase"]
