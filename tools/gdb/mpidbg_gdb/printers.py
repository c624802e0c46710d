"""Shows what MPI_Datatype, MPI_Comm and MPI_Request values are, in `print` and in backtraces."""

from typing import Callable, Optional

import gdb
import gdb.printing

from .handles import Handle, comm_label, handle_in, request_label, type_label
from .library import NOT_FOUND, MpidError, Process

_Labeller = Callable[[Process, Handle], str]

# By the names of C's typedefs, and of mpi_f08's derived types.
_LABELLERS = {"MPI_Datatype": type_label, "mpi_datatype": type_label,
              "MPI_Comm": comm_label, "mpi_comm": comm_label,
              "MPI_Request": request_label, "mpi_request": request_label}


def _labeller_for(type_: gdb.Type) -> Optional[_Labeller]:
    if type_.code == gdb.TYPE_CODE_REF:
        type_ = type_.target()
    while type_.name not in _LABELLERS and type_.code == gdb.TYPE_CODE_TYPEDEF:
        type_ = type_.target()
    return _LABELLERS.get(type_.name or "")


class _Label:
    def __init__(self, text: str) -> None:
        self._text = text

    def to_string(self) -> str:
        return self._text


class _HandlePrinter(gdb.printing.PrettyPrinter):
    def __init__(self, process: Process) -> None:
        super().__init__("mpidbg")
        self._process = process

    def __call__(self, value: gdb.Value) -> Optional[_Label]:
        """None leaves the value to gdb, as before MPI_Init."""
        labeller = _labeller_for(value.type)
        try:
            handle = handle_in(value) if labeller else None
        except gdb.error:
            return None
        if not labeller or not handle:
            return None
        try:
            self._process.refresh(with_heap=labeller is request_label)
            return _Label(f"{handle.number:#x} <{labeller(self._process, handle)}>")
        except MpidError as error:
            return _Label(f"{handle.number:#x} <invalid>") if error.code == NOT_FOUND else None


def register(process: Process) -> None:
    gdb.printing.register_pretty_printer(None, _HandlePrinter(process), replace=True)
