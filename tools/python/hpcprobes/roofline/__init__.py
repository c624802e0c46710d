"""The tables of libroofline and roofline-bench, and `region` for programs.

`tables.load` gives roofline-report's tables as numpy arrays. `samples.read_samples` and
`roofs.read_roofs` read a file each, and `analysis.analyse` merges and judges them.
"""

from hpcprobes.roofline.marking import region

__all__ = ["region"]
