"""Which datatype or communicator a breakpoint stops for."""

from contextlib import suppress
from typing import Iterable, Optional, Set

import gdb

from .handles import Handle, handle_in
from .library import LANG_C, LANG_FORTRAN, MpidError, Process

# Enough to get from a C function through any of Fortran's bindings, and a wrapper or two.
_CALLERS_SEARCHED = 6


def variable_of_a_caller(name: str, misses: Optional[Set[int]] = None) -> Optional[Handle]:
    """`misses` keeps the places that have no such variable, since gdb searches every library."""
    misses = set() if misses is None else misses
    frame = gdb.newest_frame().older()
    for _ in range(_CALLERS_SEARCHED):
        if not frame:
            break
        place = int(frame.pc())
        # The MPI's own frames may have debug information, and variables of any name.
        if place not in misses and "libmpi" not in (gdb.solib_name(place) or ""):
            with suppress(ValueError, RuntimeError):
                variable = frame.read_var(name)
                # Only a variable that is absent is a miss, and not one that can't be read now.
                with suppress(RuntimeError):
                    return handle_in(variable)
                return None
        # An inlined function has the same place as its caller, and other variables.
        if frame.type() != gdb.INLINE_FRAME:
            misses.add(place)
        frame = frame.older()
    return None


class Subject:
    """A handle as the user gave it: by its name, its number, or a variable of the caller's."""

    def __init__(self, text: str, is_quoted: bool) -> None:
        self.text = text
        self.was_met = False
        self._is_variable = text.isidentifier() and not is_quoted
        self._misses: Set[int] = set()
        self._number: Optional[Handle] = None
        try:
            number = int(text, 0)
            language = LANG_FORTRAN if number < 1 << 16 else LANG_C
            self._number = None if is_quoted else Handle(number % (1 << 64), language)
        except ValueError:
            pass

    def meet_process(self, is_predefined: bool = False) -> None:
        self._misses.clear()
        self._is_variable &= not is_predefined

    def _handle(self) -> Optional[Handle]:
        return variable_of_a_caller(self.text, self._misses) if self._is_variable else self._number

    def is_among_types(self, process: Process, types: Iterable[int], or_a_part: bool) -> bool:
        unnamed = []
        for type_ in types:
            if process.type_has_name(type_, self.text, or_a_part):
                self.was_met = True
                return True
            # Searching the callers is slow, so a variable isn't taken for a predefined type.
            if self._number or not process.is_predefined(type_):
                unnamed.append(type_)
        handle = self._handle() if unnamed else None
        try:
            is_met = handle is not None and handle.c_type(process) in unnamed
        except MpidError:
            return False
        self.was_met |= is_met
        return is_met

    def is_comm(self, process: Process, comm: int) -> bool:
        try:
            name = process.comm_summary(comm)[0]
            is_met = self.text == name or (name.startswith("MPI_") and self.text.upper() == name)
            handle = None if is_met else self._handle()
            is_met |= handle is not None and process.comm_c_handle(*handle) == comm
        except MpidError:
            return False
        self.was_met |= is_met
        return is_met
