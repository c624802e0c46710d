"""The buffers of the call where `mpi break` last stopped, and the values in them."""

import struct
from typing import Iterator, List, NamedTuple, Optional

import gdb

from .arguments import WORD, Arguments, read_integers, signed
from .calls import Call
from .library import KIND_COMPLEX, KIND_FLOAT, KIND_INT, Element, MpidError, Process

_INT = 4
_IN_PLACE = (1, (1 << 64) - 1)


class Buffer(NamedTuple):
    is_receive: bool
    address: int
    items: int
    type_: int
    # It is the rank's own part of a buffer with counts and displacements for each peer.
    is_part: bool


def _own_place(process: Process, call: Call, arguments: Arguments, handle_size: int) -> int:
    if "neighbor" in call.name.lower():
        return 0
    comm = arguments[call.arguments.index("comm")] & (1 << 8 * handle_size) - 1
    return min(process.comm_summary(comm)[1], process.comm_peers(comm) - 1)


def buffers_of(process: Process, call: Call, arguments: Arguments,
               handle_size: int) -> List[Buffer]:
    """Without one whose counts can't be read, as MPI ignores them away from the root."""
    buffers = []
    count_size = WORD if call.has_large_counts else _INT
    for is_receive, address, count, type_ in call.buffers():
        items, handle = arguments[count], arguments[type_]
        is_part = call.arguments[count].endswith("counts")
        try:
            if is_part:
                place = _own_place(process, call, arguments, handle_size)
                items = read_integers(items + place * count_size, 1, count_size)[0]
                if call.arguments[type_].endswith("types"):
                    handle = read_integers(handle + place * handle_size, 1, handle_size)[0]
        except (gdb.MemoryError, MpidError, OverflowError):
            continue
        buffers.append(Buffer(is_receive, arguments[address], signed(items, count_size),
                              handle & (1 << 8 * handle_size) - 1, is_part))
    return buffers


def buffer_to_show(buffers: List[Buffer]) -> Optional[Buffer]:
    """What the call sends, or else the buffer that it receives into."""
    return next((buffer for buffer in buffers if buffer.address not in _IN_PLACE), None)


def _decoded(data: bytes, kind: int) -> str:
    reals = {4: "f", 8: "d"}
    if kind & KIND_FLOAT and len(data) in reals:
        return f"{struct.unpack(reals[len(data)], data)[0]:.{9 if len(data) == 4 else 17}g}"
    if kind & KIND_COMPLEX and len(data) // 2 in reals:
        half = len(data) // 2
        return f"({_decoded(data[:half], KIND_FLOAT)}, {_decoded(data[half:], KIND_FLOAT)})"
    if kind and not kind & (KIND_FLOAT | KIND_COMPLEX):
        return str(int.from_bytes(data, "little", signed=bool(kind & KIND_INT)))
    return "bytes " + data.hex()


def _line(index: int, element: Element, address: int, kind: int) -> str:
    try:
        data = gdb.selected_inferior().read_memory((address + element.offset) % (1 << 64),
                                                   element.size)
        value = _decoded(bytes(data), kind)
    except gdb.MemoryError:
        value = "(outside the process's memory)"
    return f"{index:8} {element.offset:10}  {element.name}  {value}\n"


def data_lines(process: Process, buffer: Buffer, most: int) -> Iterator[str]:
    elements, total = process.elements(buffer.type_, buffer.items, most)
    kinds = {name: kind for name, (_, kind) in process.predefined_types().items()}
    yield f"{'element':>8} {'at byte':>10}  type and value\n"
    for index, element in enumerate(elements):
        yield _line(index, element, buffer.address, kinds.get(element.name, 0))
    if total > len(elements):
        yield f"… and {total - len(elements)} more\n"
