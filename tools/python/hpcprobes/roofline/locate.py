"""The files that a report's arguments stand for."""

import errno
import glob
import os
from fnmatch import fnmatch
from typing import Dict, Iterable, List, NamedTuple, Optional

from hpcprobes.roofline.inputs import STDIN, PathName
from hpcprobes.roofline.profile import files, symbols
from hpcprobes.roofline.regions import details, metadata

# What roofline-run leaves in a folder. The second pass's profile is in a folder of that name.
FIRST_PASS, SECOND_PASS, ROOFS = "samples", "times", "roofs.txt"
_BESIDE_A_TABLE = (metadata.SUFFIX, details.SUFFIX)
# A report may well be written into the folder.
_NOT_FOREIGN = (symbols.FILE_NAME, ".*", "*.tmp", "*.html", "*.svg", "*.png", "*.pdf", "*.csv",
                "*.json", *(f"*{suffix}" for suffix in _BESIDE_A_TABLE))
_MOST_NAMED = 3


class Files(NamedTuple):
    tables: List[str]
    profiles: List[str]
    # These come only from folders.
    second_tables: List[str]
    roofs: Optional[str]
    # Where a folder was given, one bad table doesn't stop the report.
    from_folder: bool
    warnings: List[str]


def _rank_files(name: str) -> List[str]:
    ranks = [path[len(name) + 1:] for path in glob.glob(glob.escape(name) + ".*")]
    return [f"{name}.{rank}" for rank in sorted(filter(str.isdecimal, ranks), key=int)]


def _distinct(paths: Iterable[str]) -> List[str]:
    by_target: Dict[str, str] = {}
    for path in paths:
        by_target.setdefault(os.path.realpath(path), path)
    return list(by_target.values())


def in_folder(folder: str) -> Files:
    """Tables are in the order in which they were written. Raises OSError."""
    left = set(os.listdir(folder))

    def take(pattern: str) -> List[str]:
        names = sorted(name for name in left if fnmatch(name, pattern))
        left.difference_update(names)
        return [os.path.join(folder, name) for name in names]

    first, second = (sorted(take(f"{name}-*.txt"), key=lambda path: os.lstat(path).st_mtime_ns)
                     for name in (FIRST_PASS, SECOND_PASS))
    profiles, roofs = take(f"*{files.SUFFIX}"), take(ROOFS)
    for inner in take(SECOND_PASS):
        profiles += sorted(glob.glob(os.path.join(glob.escape(inner), f"*{files.SUFFIX}")))
    for pattern in _NOT_FOREIGN:
        take(pattern)
    foreign = take("*")
    warnings = [f"{path} is left out: it is no part of a profile" for path in foreign[:_MOST_NAMED]]
    if foreign[_MOST_NAMED:]:
        warnings[-1] += f". Nor are {len(foreign) - _MOST_NAMED:,} more files there"
    return Files(first, profiles, second, roofs[0] if roofs else None, True, warnings)


def locate(paths: Iterable[PathName]) -> Files:
    """Without the repeats, and the files beside a table, that a wildcard brings. NAME may stand
    for NAME.RANK. Raises OSError."""
    names = [os.fspath(path) for path in paths]
    beside = {name + suffix for name in names for suffix in _BESIDE_A_TABLE}
    plain, folders = [], []
    for name in names:
        if os.path.isdir(name):
            folders.append(in_folder(name))
            if not folders[-1].tables and not folders[-1].profiles:
                raise OSError(errno.EISDIR, "Is a directory, and holds nothing that "
                              "roofline-record or roofline-run wrote", name)
        elif name not in beside:
            plain += [name] if name == STDIN or os.path.exists(name) else (
                _rank_files(name) or [name])
    every = plain + [path for folder in folders for path in folder.tables + folder.profiles]
    return Files(_distinct(path for path in every if not path.endswith(files.SUFFIX)),
                 _distinct(path for path in every if path.endswith(files.SUFFIX)),
                 _distinct(path for folder in folders for path in folder.second_tables),
                 next((folder.roofs for folder in folders if folder.roofs), None), bool(folders),
                 [warning for folder in folders for warning in folder.warnings])
