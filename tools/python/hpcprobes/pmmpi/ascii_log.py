"""make_ascii_log_file.py: a log as text, in pm_mpi_lib's layout."""

import math
from typing import Iterator, List

import numpy as np
from numpy.typing import NDArray

from hpcprobes import cli
from hpcprobes.pmmpi.log import LogError, read_log
from hpcprobes.pmmpi.records import FIELDS, Records, is_estimate
from hpcprobes.reporting import files

PROGRAM = "make_ascii_log_file.py"
HEADER = ("rank, time (s), step, substep, node (W), cpu (W), mem (W), "
          "node (J), cpu (J), mem (J), cpu0 (C), cpu1 (C)\n")
_CHUNK_RECORDS = 65536


def _truncated(values: NDArray[np.float64]) -> List[str]:
    return [str(int(value) if math.isfinite(value) else value) for value in values.tolist()]


def _chunks(records: Records) -> Iterator[str]:
    for start in range(0, len(records), _CHUNK_RECORDS):
        chunk = records[start:start + _CHUNK_RECORDS]
        columns = [
            map(str, chunk[name].tolist()) if name == "time" else _truncated(chunk[name])
            for name in FIELDS
        ]
        yield "".join(" ".join(row) + "\n" for row in zip(*columns))


def write_ascii(records: Records, path: str) -> None:
    """An earlier file of that name stays whole until the new one is."""
    with files.replacing(path) as file:
        file.write(HEADER.encode())
        file.writelines(text.encode() for text in _chunks(records))


def main() -> int:
    parser = cli.make_parser(PROGRAM, "Writes LOG.ascii: the log's records as text, by rank.")
    parser.add_argument("log", metavar="LOG", help="a log of libpmmpi or pm_mpi_lib")
    parser.add_argument("fields", metavar="12", nargs="?", type=int, choices=[len(FIELDS)],
                        help="the number of fields in a record")
    name = parser.parse_args().log
    try:
        log = read_log(name)
        write_ascii(log.by_rank(), f"{name}.ascii")
    except (LogError, OSError) as error:
        cli.say(PROGRAM, cli.describe(error))
        return cli.EXIT_BAD_INPUT

    for warning in log.warnings:
        cli.say(PROGRAM, f"warning: {warning}")
    if log.unfinished:
        cli.say(PROGRAM, "the job was killed or is still running; its journals are included")
    note = ", with SIMULATED counters" if log.simulated else ""
    note += ", with ESTIMATED power and energy" if is_estimate(log.records) else ""
    cli.say(PROGRAM, f"wrote {name}.ascii: {len(log.records)} records{note}")
    return 0
