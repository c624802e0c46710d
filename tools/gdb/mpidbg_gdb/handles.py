"""MPI handles among gdb's values, and short labels for them."""

from typing import NamedTuple, Optional

import gdb

from .library import LANG_C, LANG_FORTRAN, MpidError, Process


class Handle(NamedTuple):
    number: int
    language: int

    def c_type(self, process: Process) -> int:
        """The C handle of the datatype that it is."""
        return self.number if self.language == LANG_C else process.type_from_fortran(self.number)


def handle_in(value: gdb.Value) -> Optional[Handle]:
    """None if it can't be one. MPICH's handles are the same in both languages."""
    if value.type.strip_typedefs().code == gdb.TYPE_CODE_REF:
        value = value.referenced_value()
    type_ = value.type.strip_typedefs()
    if type_.code == gdb.TYPE_CODE_STRUCT and [f.name for f in type_.fields()] == ["mpi_val"]:
        return handle_in(value["mpi_val"])
    if type_.code not in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_PTR):
        return None
    number = int(value) & (1 << 8 * type_.sizeof) - 1
    # An int can't hold one of Open MPI's C handles, and no C handle is as small as this.
    is_fortran = type_.code == gdb.TYPE_CODE_INT and (type_.sizeof <= 4 or number < 1 << 16)
    return Handle(number, LANG_FORTRAN if is_fortran else LANG_C)


def printable(name: str) -> str:
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in name)


def _null_or_raise(error: MpidError, null: str) -> str:
    if str(error).endswith(f"it is {null}"):
        return null
    raise error


def type_label(process: Process, handle: Handle) -> str:
    """Its name, or else as in "vector of MPI_INT"."""
    try:
        c_handle = handle.c_type(process)
        names = process.type_names(c_handle)
    except MpidError as error:
        return _null_or_raise(error, "MPI_DATATYPE_NULL")
    if names.name or names.standard_name:
        return printable(names.name or names.standard_name or "")
    parts = set(process.type_parts(c_handle))
    label = process.type_combiner(c_handle)
    if len(parts) == 1:
        part = parts.pop()
        label += " of " + (printable(process.type_names(part).name) or process.type_combiner(part))
    return label


def comm_label(process: Process, handle: Handle) -> str:
    """Its name, or else as in "rank 1 of 4"."""
    try:
        name, rank, size = process.comm_summary(*handle)
    except MpidError as error:
        return _null_or_raise(error, "MPI_COMM_NULL")
    return printable(name) or f"rank {rank} of {size}"


def request_label(process: Process, handle: Handle) -> str:
    """As in "receive from rank 1, tag 7, halo, 40 bytes"."""
    try:
        return process.request_summary(*handle)
    except MpidError as error:
        return _null_or_raise(error, "MPI_REQUEST_NULL")
