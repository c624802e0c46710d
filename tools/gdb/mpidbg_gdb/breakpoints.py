"""A breakpoint at the entry of an MPI call, which stops only for one datatype or communicator."""

from typing import Dict, Iterator, List, NamedTuple, Optional, Union

import gdb

from .arguments import INT, WORD, Arguments, read_integers, register, signed
from .buffers import Buffer, buffer_to_show, buffers_of, peer_count
from .calls import Call
from .filters import Subject
from .handles import Handle, comm_label, type_label
from .language import Condition, language_set_to
from .library import LANG_C, MpidError, Process

_SHOWN = ("count", "type", "dest", "source", "tag", "root", "rank", "comm")


class Filter(NamedTuple):
    # None stops for every one.
    type_: Optional[Subject]
    comm: Optional[Subject]
    built_from: bool
    condition: Optional[Condition]


class CallBreakpoint(gdb.Breakpoint):
    """Make it while the language is C. Every binding ends up in the C function PMPI_..."""

    # The convenience variables that the latest stop set, of any of these breakpoints.
    _variables: Dict[str, Union[int, gdb.Value]] = {}
    # The call of that stop, and its buffers.
    latest_call = ""
    latest_buffers: List[Buffer] = []

    def __init__(self, process: Process, call: Call, filter_: Filter) -> None:
        super().__init__(function=f"P{call.name}", qualified=True)
        self._process = process
        self._call = call
        self.filter = filter_
        self._single_types = call.positions("type")
        self._type_arrays = call.positions("types")
        # What holds for a whole run of one process.
        self._pid = 0
        self._handle_size = 0
        self._predefined = 0
        self._arguments: Dict[int, Arguments] = {}

    def stop(self) -> bool:
        try:
            return self._should_stop(self._arguments_here())
        except (MpidError, gdb.error) as error:
            gdb.write(f"mpi break: stopping in {self._call.name}, as it can't tell whether to: "
                      f"{error}\n", gdb.STDERR)
            return True

    def _arguments_here(self) -> Arguments:
        pid = gdb.selected_inferior().pid
        if pid != self._pid:
            self._meet_process()
            self._pid = pid
        # Before gdb 13 there is no telling whether it has only one place.
        place = 0 if len(getattr(self, "locations", ())) == 1 else register("pc")
        if place not in self._arguments:
            self._arguments[place] = Arguments()
        return self._arguments[place]

    def _should_stop(self, arguments: Arguments) -> bool:
        if self.filter.type_ and not self._uses_type(arguments, self.filter.type_):
            return False
        if self.filter.comm and not self._uses_comm(arguments, self.filter.comm):
            return False
        of_latest_stop = self._variables
        variables: Dict[str, Union[int, gdb.Value]] = {
            f"mpi_{self._call.arguments[i]}": self._value(arguments, i)
            for i in self._call.positions(*_SHOWN)}
        self._set_variables(variables)
        holds = not self.filter.condition or self.filter.condition.holds()
        if holds and not self.ignore_count:
            gdb.write(f"{self._describe(arguments)}\n")
            self._keep_buffers(arguments)
        else:
            self._set_variables(of_latest_stop)
        return holds

    def _keep_buffers(self, arguments: Arguments) -> None:
        CallBreakpoint.latest_call = self._call.name
        CallBreakpoint.latest_buffers = buffers_of(self._process, self._call, arguments,
                                                   self._handle_size)
        buffer = buffer_to_show(self.latest_buffers)
        if buffer:
            with language_set_to("c"):
                address = gdb.parse_and_eval(f"(void *) {buffer.address:#x}")
            self._set_variables({**self._variables, "mpi_buf": address})

    def _meet_process(self) -> None:
        name = self.filter.type_.text if self.filter.type_ else ""
        self._arguments.clear()
        self._process.refresh()
        self._handle_size = self._process.handle_size()
        self._predefined = self._process.predefined_type(name)
        if self.filter.type_:
            self.filter.type_.meet_process(is_predefined=bool(self._predefined))
        if self.filter.comm:
            self.filter.comm.meet_process()
        if name.upper().startswith("MPI_") and not self._predefined:
            gdb.write(f"mpi break: this MPI has no predefined type {name}\n", gdb.STDERR)

    def _handle(self, word: int) -> int:
        return word & (1 << 8 * self._handle_size) - 1

    def _uses_type(self, arguments: Arguments, type_: Subject) -> bool:
        # The usual case reads no memory at all.
        if self._predefined and not self.filter.built_from and not self._type_arrays:
            type_.was_met = True
            return any(self._value(arguments, i) == self._predefined for i in self._single_types)
        self._process.refresh()
        return type_.is_among_types(self._process, self._types(arguments), self.filter.built_from)

    def _uses_comm(self, arguments: Arguments, comm: Subject) -> bool:
        self._process.refresh()
        return any(comm.is_comm(self._process, self._value(arguments, i))
                   for i in self._call.positions("comm"))

    def _types(self, arguments: Arguments) -> Iterator[int]:
        for position in self._single_types:
            yield self._value(arguments, position)
        if not self._type_arrays:
            return
        comm = self._handle(arguments[self._call.arguments.index("comm")])
        for position, is_receive in zip(self._type_arrays, (False, True)):
            count = peer_count(self._process, self._call, comm, is_receive)
            try:
                yield from read_integers(arguments[position], count, self._handle_size)
            except gdb.MemoryError:
                pass  # MPI ignores it beside MPI_IN_PLACE.

    def _value(self, arguments: Arguments, position: int) -> int:
        name, word = self._call.arguments[position], arguments[position]
        if self._call.takes_type_by_address:
            return read_integers(word, 1, self._handle_size)[0]
        if name.endswith(("type", "comm")):
            return self._handle(word)
        is_large = self._call.has_large_counts and name.endswith("count")
        return signed(word, WORD if is_large else INT)

    @staticmethod
    def _set_variables(variables: Dict[str, Union[int, gdb.Value]]) -> None:
        for name in CallBreakpoint._variables.keys() | variables.keys():
            gdb.set_convenience_variable(name, variables.get(name))
        CallBreakpoint._variables = variables

    def _describe(self, arguments: Arguments) -> str:
        self._process.refresh()
        shown = []
        for position in self._call.positions(*_SHOWN):
            name, value = self._call.arguments[position], self._value(arguments, position)
            label = type_label if name.endswith("type") else comm_label if name == "comm" else None
            try:
                text = label(self._process, Handle(value, LANG_C)) if label else str(value)
            except MpidError:
                text = hex(value)
            shown.append(f"{name}={text}")
        return f"{self._call.name} ({', '.join(shown)})"


def warn_of_unmet_names(_event: object) -> None:
    """A mistyped name would else look like a call that was never made."""
    filters = [each.filter for each in gdb.breakpoints() if isinstance(each, CallBreakpoint)]
    for noun, subjects in (("datatype", {each.type_ for each in filters}),
                           ("communicator", {each.comm for each in filters})):
        for subject in subjects:
            if subject and not subject.was_met:
                gdb.write(f"mpi break: none of those calls had the {noun} {subject.text}, by its "
                          "name, its handle or a variable\n", gdb.STDERR)
