"""The names of a module's addresses, from roofline-symbols or from the folder's own copy."""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any, Dict, List, NamedTuple, Optional, Sequence, Tuple

from hpcprobes import cli
from hpcprobes.reporting import files
from hpcprobes.roofline import fields
from hpcprobes.roofline.fields import Object
from hpcprobes.roofline.profile.files import Module
from hpcprobes.roofline.profile.flow import NONE
from hpcprobes.roofline.profile.statements import Statement, find_statements

HELPER = "roofline-symbols"
FILE_NAME = "symbols.json"
_KIND, _FORMAT = "roofline-symbols", 1
_LONGEST_SOURCE_LINE = 200
_LARGEST_SOURCE = 1 << 26
_TEXT = (str, type(None))


class Function(NamedTuple):
    start: int
    # None for a function that only the unwind table knows.
    symbol: Optional[str]
    is_plt_entry: bool
    # The symbol before it, if it is one of clang's nameless outlined functions.
    follows: Optional[str]


class Frame(NamedTuple):
    """A function, or a copy of one that was inlined into `parent` at the call's line."""

    parent: int
    name: Optional[str]
    symbol: Optional[str]
    file: Optional[str]
    line: int
    call_file: Optional[str]
    call_line: int
    build_folder: Optional[str]


class Location(NamedTuple):
    function: int = NONE
    frame: int = NONE
    line: int = 0
    column: int = 0
    file: Optional[str] = None


def _rows(answer: Object, key: str, *kinds: Any) -> List[Any]:
    rows = fields.listed(answer, key, list)
    allowed = [set(kind) if isinstance(kind, tuple) else {kind} for kind in kinds]
    if {*map(len, rows)} - {len(kinds)} or any(
            {*map(type, column)} - types for column, types in zip(zip(*rows), allowed)):
        raise ValueError(f'"{key}" has a malformed row')
    return rows


class Symbols:
    """One module's. It raises ValueError for a malformed answer."""

    def __init__(self, answer: Object, built_ns: Optional[int] = None) -> None:
        """`built_ns` is the time of the module's file, if that is at hand."""
        self.answer = answer
        self._built_ns = built_ns
        self.is_fortran = bool(answer.get("fortran"))
        self.functions = [Function(*row)
                          for row in _rows(answer, "functions", int, _TEXT, bool, _TEXT)]
        self.frames = [Frame(*row) for row in _rows(
            answer, "frames", int, _TEXT, _TEXT, _TEXT, int, _TEXT, int, _TEXT)]
        self.locations: Dict[int, Location] = {}
        file = None
        for offset, function, frame, line, column, new_file in _rows(
                answer, "addresses", int, int, int, int, int, (*_TEXT, int)):
            if not (NONE <= function < len(self.functions) and NONE <= frame < len(self.frames)):
                raise ValueError("an address has a function or a frame that isn't there")
            file = file if isinstance(new_file, int) else new_file
            self.locations[offset] = Location(function, frame, line, column, file)
        if not all(NONE <= frame.parent < index for index, frame in enumerate(self.frames)):
            raise ValueError("a frame comes before its parent")
        self._sources: Dict[Tuple[str, int], str] = {
            (file, first): text for file, first, text in _rows(answer, "sources", str, int, str)}
        self._statements: Dict[str, List[Statement]] = {}
        for file, *lines in _rows(answer, "statements", str, int, int, int):
            self._statements.setdefault(file or "", []).append(Statement(*lines))
        self._read: Dict[str, List[str]] = {}

    def at(self, offset: int) -> Location:
        return self.locations.get(offset) or Location()

    def chain(self, frame: int) -> Tuple[int, ...]:
        """From the function down to this frame."""
        frames = []
        while frame != NONE:
            frames.append(frame)
            frame = self.frames[frame].parent
        return tuple(reversed(frames))

    def _lines(self, file: str) -> List[str]:
        """None of a file that is newer than the module, as it may have other lines by now."""
        if file not in self._read:
            self._read[file] = []
            with suppress(OSError, ValueError):
                status = os.stat(file)
                if (self._built_ns is not None and status.st_mtime_ns <= self._built_ns
                        and os.path.isfile(file) and status.st_size <= _LARGEST_SOURCE):
                    text = Path(file).read_text(encoding="utf-8-sig", errors="replace")
                    self._read[file] = [line.rstrip().expandtabs()[:_LONGEST_SOURCE_LINE]
                                        for line in text.split("\n")]
        return self._read[file]

    def statements(self, file: str) -> List[Statement]:
        """The loops of a source file. They are kept with the names."""
        if file not in self._statements:
            self._statements[file] = find_statements(self._lines(file))
            self.answer.setdefault("statements", []).extend(
                [file, *statement] for statement in self._statements[file])
        return self._statements[file]

    def source(self, file: str, first: int, last: int) -> List[str]:
        """These lines as they were compiled, or none. They are kept with the names."""
        if (file, first) not in self._sources and (lines := self._lines(file)[first - 1:last]):
            self._sources[file, first] = "\n".join(lines)
            self.answer.setdefault("sources", []).append([file, first, "\n".join(lines)])
        return self._sources[file, first].split("\n") if (file, first) in self._sources else []


class _Unavailable(Exception):
    """Why a module's file can't give names."""


def _ask_helper(module: Module, offsets: Sequence[int]) -> Symbols:
    path = module.path or ""
    if not os.path.isfile(path):
        raise _Unavailable(f"{path} is missing")
    status = os.stat(path)
    try:
        result = subprocess.run([cli.find_program(HELPER), path], capture_output=True,
                                input="".join(map("{:x}\n".format, offsets)).encode())
    except FileNotFoundError:
        raise _Unavailable(f"{HELPER} isn't installed, as it needs libdw") from None
    if result.returncode:
        said = result.stderr.decode(errors="replace").strip()
        raise _Unavailable(said or f"{HELPER} failed on {path}")
    answer = json.loads(result.stdout)
    if (answer["build_id"] != module.build_id if module.build_id
            else (status.st_size, status.st_mtime_ns) != (module.size, module.mtime_ns)):
        raise _Unavailable(f"{path} has changed since the run")
    return Symbols(answer, status.st_mtime_ns)


def _key(module: Module) -> str:
    return f"{module.build_id or f'{module.size}-{module.mtime_ns}'} {module.path}"


class SymbolStore:
    """Keeps what it learns in the profile's folder, which then needs the binaries no more."""

    def __init__(self, folder: str) -> None:
        self._path = os.path.join(folder, FILE_NAME)
        self._answers: Object = {}
        self._has_news = False
        self.warnings: List[str] = []
        try:
            if os.path.isfile(self._path):
                with open(self._path, "rb") as file:
                    entry = json.load(file)
                fields.check_kind(entry, _KIND, _FORMAT)
                self._answers = fields.required(entry, "modules", dict)
        except (OSError, *fields.DAMAGE) as error:
            self._warn_of_damage(error)

    def _warn_of_damage(self, error: Exception) -> None:
        self.warnings.append(f"{self._path} is left out: {cli.describe(error)}")

    def _kept(self, module: Module) -> Symbols:
        try:
            return Symbols(fields.optional(self._answers, _key(module), dict) or {})
        except ValueError as error:
            self._warn_of_damage(error)
            return Symbols({})

    def symbols(self, module: Module, offsets: Sequence[int]) -> Symbols:
        """`offsets` are in ascending order. Where names can't be had, it has none."""
        if not offsets or not module.path or not os.path.isabs(module.path):
            return Symbols({})
        kept = self._kept(module)
        is_whole = all(offset in kept.locations for offset in offsets)
        if is_whole and kept.frames:
            return kept
        try:
            # Even if all are known, since debug information may have been installed meanwhile.
            found = _ask_helper(module, offsets)
        except _Unavailable as reason:
            if not is_whole:
                self.warnings.append(f"{reason}, so code is named by its module and offset")
            return kept
        if is_whole and not found.frames:
            return kept
        self._answers[_key(module)] = found.answer
        self._has_news = True
        return found

    def save(self) -> None:
        if not self._has_news:
            return
        entry = {"kind": _KIND, "format": _FORMAT, "modules": self._answers}
        try:
            # A link or a pipe that came with the folder must not lead the writing elsewhere.
            if os.path.islink(self._path) or not os.path.isfile(self._path):
                with suppress(FileNotFoundError):
                    os.remove(self._path)
            with files.replacing(self._path) as file:
                file.write(json.dumps(entry, separators=(",", ":")).encode())
        except OSError as error:
            self.warnings.append("the names can't be kept, so the folder still needs the "
                                 f"binaries: {cli.describe(error)}")
