"""make_ascii_log_file.py: a log as text, in pm_mpi_lib's layout."""

import math
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Counter, List

import numpy as np
from numpy.typing import NDArray

from hpcprobes import cli
from hpcprobes.pmmpi.log import LogError, LogFile, open_log, retried
from hpcprobes.pmmpi.records import FIELDS, RECORD, Records, is_estimate, places_by_rank, taken
from hpcprobes.reporting import files, progress

PROGRAM = "make_ascii_log_file.py"
HEADER = ("rank, time (s), step, substep, node (W), cpu (W), mem (W), "
          "node (J), cpu (J), mem (J), cpu0 (C), cpu1 (C)\n")
_WINDOW_RECORDS, _CHUNK_RECORDS = 1 << 18, 1 << 14


def _truncated(values: NDArray[np.float64]) -> List[str]:
    return [str(int(value) if math.isfinite(value) else value) for value in values.tolist()]


def _text(records: Records) -> bytes:
    columns = [map(str, records[name].tolist()) if name == "time" else _truncated(records[name])
               for name in FIELDS]
    return "".join(" ".join(row) + "\n" for row in zip(*columns)).encode()


def _count_by_rank(log: LogFile) -> Counter[int]:
    counts: Counter[int] = Counter()
    for position, window in log.windows(0, log.length, _WINDOW_RECORDS):
        log.check_labels(window, position)
        counts.update({rank: len(places) for rank, places in places_by_rank(window)})
    log.note_blanks(log.length - sum(counts.values()))
    return counts


def _sort_by_rank(log: LogFile, counts: Counter[int], scratch: IO[bytes]) -> None:
    """A counting sort into a file, since a log may be larger than the memory."""
    ranks = sorted(counts)
    next_place = Counter(dict(zip(ranks, accumulate((counts[rank] for rank in ranks), initial=0))))
    for _, window in log.windows(0, log.length, _WINDOW_RECORDS, "sorting"):
        for rank, places in places_by_rank(window):
            scratch.seek(next_place[rank] * RECORD.itemsize)
            scratch.write(taken(window, places).tobytes())
            next_place[rank] += len(places)
    scratch.seek(0)


def _convert(name: str) -> List[str]:
    """Returns what is to be said. An earlier LOG.ascii stays whole until the new one is."""
    log, output = open_log(name), f"{name}.ascii"
    counts, has_estimates = _count_by_rank(log), False
    count = sum(counts.values())
    with files.replacing(output) as file, TemporaryFile(dir=Path(output).parent) as scratch:
        _sort_by_rank(log, counts, scratch)
        file.write(HEADER.encode())
        while chunk := scratch.read(_CHUNK_RECORDS * RECORD.itemsize):
            progress.step(f"writing {output}, {scratch.tell() / RECORD.itemsize / count:.0%}")
            records = np.frombuffer(chunk, RECORD)
            has_estimates |= is_estimate(records)
            file.write(_text(records))

    messages = [f"warning: {warning}" for warning in log.warnings]
    if log.unfinished:
        messages.append("the job is still running, was killed or could not finish its log; "
                        "its journals are included")
    note = ", with SIMULATED counters" if log.simulated else ""
    note += ", with ESTIMATED power and energy" if has_estimates else ""
    return [*messages, f"wrote {output}: {count} records{note}"]


def _main() -> int:
    parser = cli.make_parser(PROGRAM, "Writes LOG.ascii: the log's records as text, by rank.")
    parser.add_argument("log", metavar="LOG", help="a log of libpmmpi or pm_mpi_lib")
    parser.add_argument("fields", metavar="12", nargs="?", type=int, choices=[len(FIELDS)],
                        help="the number of fields in a record")
    name = parser.parse_args().log
    with progress.shown(PROGRAM):
        for message in retried(lambda: _convert(name)):
            cli.say(PROGRAM, message)
    return 0


def main() -> int:
    return cli.run(PROGRAM, _main, LogError)
