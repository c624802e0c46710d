"""The `mpi` commands. gdb shows each class's docstring as its help."""

import re
from typing import Callable, List, Optional, Tuple, Union

import gdb

from .breakpoints import CallBreakpoint, Filter, warn_of_unmet_names
from .buffers import buffer_to_show, data_lines
from .calls import CALLS, Call, calls_matching
from .filters import Subject, variable_of_a_caller
from .handles import handle_in, request_label
from .language import Condition, language_set_to
from .library import MpidError, Process, Reply, Side

_WORD = r'"[^"]*"|\S+'
_DEFAULT_ELEMENTS = 100
# gdb announces each breakpoint in two lines, so more than these are announced together.
_MOST_ANNOUNCED = 4


def _write(text: str, stream: int = gdb.STDOUT) -> None:
    try:
        gdb.write(text, stream)
    except UnicodeError:
        plain = text.translate({ord(a): b for a, b in zip("├└│─×…", [*"|`|-x", "..."])})
        gdb.write(plain.encode("ascii", "backslashreplace").decode(), stream)


def _show(reply: Reply) -> None:
    _write(reply.text)
    if reply.has_failed:
        raise gdb.GdbError(reply.notes.rstrip())
    _write(reply.notes, gdb.STDERR)


def _subject(text: str) -> str:
    """The handle that the expression gives, or else the text as a name. Quotes make it a name."""
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        return text[1:-1]
    try:
        value = gdb.parse_and_eval(text)
        if value.is_optimized_out and text.isidentifier():
            _write(f"the variable {text} is optimized out; taking it as a name\n", gdb.STDERR)
        handle = handle_in(value)
    except gdb.error as error:
        if re.search(r"[][()*&$]|->|%", text):
            raise gdb.GdbError(str(error)) from None
        # A stop of `mpi break` selects the MPI's frame, and not that of the program's variables.
        is_unknown = text.isidentifier() and "No symbol" in str(error) and gdb.selected_thread()
        handle = variable_of_a_caller(text) if is_unknown else None
    return hex(handle.number) if handle else text


def _count(text: str) -> int:
    count = int(gdb.parse_and_eval(text))
    if not 0 <= count < 1 << 63:
        raise gdb.GdbError(f"a count is a whole number from 0, not {count}")
    return count


def _take_flag(text: str, flag: str) -> Tuple[Optional[str], str]:
    """What follows an = in a leading flag, "" if nothing does, or None without it; and the rest."""
    found = re.match(rf"--?{flag}(?:=({_WORD}))?(?:\s+|$)", text)
    return (found[1] or "", text[found.end():]) if found else (None, text)


class _Command(gdb.Command):
    def __init__(self, name: str, process: Process, kind: int = gdb.COMMAND_DATA) -> None:
        super().__init__(name, kind)
        self.process = process

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        try:
            self.run(argument.strip())
        except (MpidError, gdb.error) as error:
            raise gdb.GdbError(str(error)) from None

    def run(self, text: str) -> None:
        raise NotImplementedError

    def complete(self, text: str, word: str) -> Union[int, List[str]]:
        return gdb.COMPLETE_EXPRESSION

    def require(self, is_well_formed: object) -> None:
        if not is_well_formed:
            raise gdb.GdbError((self.__doc__ or "").splitlines()[1])


class _Mpi(gdb.Command):
    """Explain MPI calls, requests, datatypes and communicators, and stop at calls."""


class _Type(_Command):
    """Show an MPI datatype as a tree of its constructors.
Usage: mpi type [-map[=COUNT]] EXPRESSION | NAME
-map lists the bytes that COUNT of the type touch, with gaps and overlaps.
Put a name in quotes if a variable has it too."""

    def run(self, text: str) -> None:
        count, text = _take_flag(text, "map")
        self.require(text)
        subject, map_count = _subject(text), None if count is None else _count(count or "1")
        self.process.refresh(with_heap=True)
        _show(self.process.ask("type", subject, map_count=map_count))


class _Types(_Command):
    """List the live derived MPI datatypes.
Usage: mpi types"""

    def run(self, text: str) -> None:
        self.require(not text)
        self.process.refresh(with_heap=True)
        _show(self.process.ask("types"))


class _Comm(_Command):
    """Show an MPI communicator: its rank, size, members and topology.
Usage: mpi comm EXPRESSION | NAME"""

    def run(self, text: str) -> None:
        self.require(text)
        subject = _subject(text)
        self.process.refresh()
        _show(self.process.ask("comm", subject))


class _Comms(_Command):
    """List the MPI communicators.
Usage: mpi comms [-internal]
-internal lists those that the MPI made for itself too."""

    def run(self, text: str) -> None:
        internal, text = _take_flag(text, "internal")
        self.require(not text)
        self.process.refresh()
        _show(self.process.ask("comms", internal=internal is not None))


class _Call(_Command):
    """Show the MPI call that the selected thread is in, and what it waits for.
Usage: mpi call
Ranks are those of MPI_COMM_WORLD."""

    def run(self, text: str) -> None:
        self.require(not text)
        self.process.refresh(with_heap=True)
        _show(self.process.call())


class _Request(_Command):
    """Show an MPI request: its peer in MPI_COMM_WORLD, tag, communicator and size.
Usage: mpi request EXPRESSION"""

    def run(self, text: str) -> None:
        self.require(text)
        handle = handle_in(gdb.parse_and_eval(text))
        if not handle:
            raise gdb.GdbError(f"{text} is no MPI request")
        self.process.refresh(with_heap=True)
        _write(request_label(self.process, handle) + "\n")


class _Requests(_Command):
    """List the pending MPI requests and the unexpected messages, counting like ones together.
Usage: mpi requests [-internal]
-internal lists those of the MPI's collectives too."""

    def run(self, text: str) -> None:
        internal, text = _take_flag(text, "internal")
        self.require(not text)
        self.process.refresh(with_heap=True)
        _show(self.process.requests(internal is not None))


class _Match(_Command):
    """Say whether a send fits a receive, or at which element they first differ.
Usage: mpi match [-saved=FILE] [[COUNT TYPE] COUNT TYPE]
Each is an expression without spaces, or a type's name. With none, it takes the send and the
receive of the call where `mpi break` last stopped. With one pair, it takes that call's buffer, and
the pair as its peer's side. -saved takes the last type from what `mpidbg types --json` wrote."""

    def run(self, text: str) -> None:
        saved, text = _take_flag(text, "saved")
        words = re.findall(_WORD, text)
        self.require(len(words) in (0, 2, 4) and saved != "" and (words or not saved))
        sides = [Side(_count(count), _subject(type_))
                 for count, type_ in zip(words[::2], words[1::2])]
        if saved:
            sides[-1] = Side(sides[-1].items, words[-1].strip('"'), saved.strip('"'))
        sides = sides if len(sides) == 2 else self._with_the_call(sides)
        self.process.refresh(with_heap=True)
        _show(self.process.match(sides))

    def _with_the_call(self, named: List[Side]) -> List[Side]:
        self.require(CallBreakpoint.latest_call)
        buffers = CallBreakpoint.latest_buffers
        sides = [Side(buffer.items, hex(buffer.type_)) for buffer in buffers]
        if not buffers:
            raise gdb.GdbError(f"{CallBreakpoint.latest_call} has no buffer; name both sides")
        if named:
            return [*named, sides[0]] if buffers[0].is_receive else [sides[0], *named]
        if len(sides) < 2:
            raise gdb.GdbError(f"{CallBreakpoint.latest_call} has only one side here; name its "
                               "peer's, as in: mpi match [-saved=FILE] COUNT TYPE")
        return sides


class _Data(_Command):
    """Show the values that the call where `mpi break` last stopped will send, with their offsets.
Usage: mpi data [NUMBER]
It shows the first NUMBER elements, or 100. For a receive, it shows what the buffer holds now.
A collective that has a block for each peer gets a heading for each."""

    def run(self, text: str) -> None:
        self.require(CallBreakpoint.latest_call)
        buffer = buffer_to_show(CallBreakpoint.latest_buffers)
        if not buffer:
            raise gdb.GdbError(f"{CallBreakpoint.latest_call} has no buffer that can be read")
        most = _count(text) if text else _DEFAULT_ELEMENTS
        self.process.refresh()
        _write("".join(data_lines(self.process, buffer, most)))


_deferred: List[Callable[[], object]] = []


def _quietly(action: Callable[[], object]) -> None:
    """gdb captures only what is printed during one of its commands."""
    _deferred.append(action)
    gdb.execute(f"python __import__('sys').modules[{__name__!r}]._deferred.pop()()", to_string=True)


def _subject_of(word: Optional[str]) -> Optional[Subject]:
    return Subject(word.strip('"'), word.startswith('"')) if word else None


def _calls_for(patterns: str, filter_: Filter) -> List[Call]:
    calls = {}
    for pattern in patterns.split(","):
        matching = calls_matching(pattern)
        if not matching:
            raise gdb.GdbError(f"{pattern} is no point-to-point, collective, one-sided or other "
                               "call that `mpi break` knows")
        fitting = [call for call in matching
                   if (not filter_.type_ or call.positions("type", "types"))
                   and (not filter_.comm or call.positions("comm"))]
        if not fitting:
            raise gdb.GdbError(f"{pattern} has no such argument; NAME is a datatype, and "
                               "-comm=NAME a communicator")
        calls.update({call.name: call for call in fitting})
    return list(calls.values())


class _Break(_Command):
    """Stop at the entry of an MPI call, for one datatype or communicator or for all.
Usage: mpi break [-built-from] [-comm=NAME] CALL[,CALL...] [NAME] [if CONDITION]
It works before `run`, and for callers in C and Fortran. A CALL may have wildcards.
A NAME is a name in MPI, a handle, or a variable of the caller's. Quotes make it a name.
-built-from also stops for a type that has such a part, such as an array section from mpi_f08.
A stop sets $mpi_count, $mpi_datatype, $mpi_comm and so on, which CONDITION may use."""

    def run(self, text: str) -> None:
        comm, text = _take_flag(text, "comm")
        built_from, text = _take_flag(text, "built-from")
        if comm is None:
            comm, text = _take_flag(text, "comm")
        found = re.fullmatch(rf"(\S+)(?:\s+(?!if\s)({_WORD}))?(?:\s+if\s+(.+))?", text)
        self.require(found and comm != "")
        assert found
        filter_ = Filter(_subject_of(found[2]), _subject_of(comm), built_from is not None,
                         Condition(found[3]) if found[3] else None)
        calls = _calls_for(found[1], filter_)
        made: List[CallBreakpoint] = []

        def make() -> None:
            # A breakpoint keeps the language that it was made in.
            with language_set_to("c"):
                made.extend(CallBreakpoint(self.process, call, filter_) for call in calls)
        if len(calls) <= _MOST_ANNOUNCED:
            make()
        else:
            _quietly(make)
            _write(f"Breakpoints {made[0].number}-{made[-1].number}, on {len(made)} calls.\n")

    def complete(self, text: str, word: str) -> Union[int, List[str]]:
        return [name for name in CALLS if name.startswith(word or "")]


def register(process: Process) -> None:
    _Mpi("mpi", gdb.COMMAND_DATA, prefix=True)
    _Type("mpi type", process)
    _Types("mpi types", process)
    _Comm("mpi comm", process)
    _Comms("mpi comms", process)
    _Call("mpi call", process)
    _Request("mpi request", process)
    _Requests("mpi requests", process)
    _Match("mpi match", process)
    _Data("mpi data", process)
    gdb.events.exited.connect(warn_of_unmet_names)
    _Break("mpi break", process, gdb.COMMAND_BREAKPOINTS)
