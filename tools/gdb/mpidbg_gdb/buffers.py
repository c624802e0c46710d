"""The buffers of the call where `mpi break` last stopped, and the values in them."""

import struct
from contextlib import suppress
from itertools import accumulate
from typing import Iterator, List, NamedTuple, Optional

import gdb

from .arguments import INT, WORD, Arguments, read_integers, signed
from .calls import Call
from .library import KIND_COMPLEX, KIND_FLOAT, KIND_INT, Element, MpidError, Process

_IN_PLACE = (1, (1 << 64) - 1)
_MPI_ROOT, _MPI_ROOT_OF_MPICH = -4, -3


class Block(NamedTuple):
    """What goes to one peer or comes from one, or a whole buffer."""
    offset: int
    items: int
    type_: int


class Buffer(NamedTuple):
    is_receive: bool
    address: int
    # The count and the type that stand for it in a match: of several, the rank's own.
    items: int
    type_: int
    # "rank" or "neighbour" if it has a block for each of those.
    peer_noun: Optional[str]
    # There are none if MPI ignores the buffer.
    blocks: List[Block]


def peer_count(process: Process, call: Call, comm: int, is_receive: bool) -> int:
    """How many entries a collective's arrays of counts, displacements and types have."""
    if "neighbor" in call.name.lower():
        return process.comm_degrees(comm)[not is_receive]
    local, remote = process.comm_sizes(comm)
    return local if "reduce_scatter" in call.name.lower() else remote or local


class _Reader:
    """The buffers of a call, at its entry."""

    def __init__(self, process: Process, call: Call, arguments: Arguments,
                 handle_size: int) -> None:
        self._process, self._call, self._arguments = process, call, arguments
        self._handle_size = handle_size
        self._count_size = WORD if call.has_large_counts else INT
        self._is_neighbor = "neighbor" in call.name.lower()

    def _handle(self, position: int) -> int:
        return self._arguments[position] & (1 << 8 * self._handle_size) - 1

    def _comm(self) -> int:
        return self._handle(self._call.arguments.index("comm"))

    def _numbers(self, position: int, count: int, size: int) -> List[int]:
        """An array's entries, or a single number as often."""
        word = self._arguments[position]
        words = read_integers(word, count, size) if self._is_array(position) else [word] * count
        return [signed(each, size) for each in words]

    def _is_array(self, position: int) -> bool:
        return self._call.arguments[position].endswith("s")

    def _is_away_from_root(self) -> bool:
        if "root" not in self._call.arguments:
            return False
        root = signed(self._arguments[self._call.arguments.index("root")], INT)
        if self._process.comm_sizes(self._comm())[1]:
            # MPICH's own ABI is the one with small handles.
            return root != (_MPI_ROOT_OF_MPICH if self._handle_size == INT else _MPI_ROOT)
        return root != self._process.comm_summary(self._comm())[1]

    def _blocks(self, count: int, type_: int, peers: int) -> List[Block]:
        counts = self._numbers(count, peers, self._count_size)
        has_displacements = self._call.arguments[count + 1].endswith("displs")
        if self._is_array(type_):
            types = read_integers(self._arguments[type_], peers, self._handle_size)
            offset_size = WORD if self._is_neighbor else self._count_size
            offsets = self._numbers(count + 1, peers, offset_size)
            return [Block(*each) for each in zip(offsets, counts, types)]
        handle = self._handle(type_)
        extent = self._process.type_extent(handle)
        places = (self._numbers(count + 1, peers, self._count_size) if has_displacements
                  else accumulate([0, *counts]))
        return [Block(place * extent, items, handle) for place, items in zip(places, counts)]

    def _own_place(self, peers: int) -> int:
        rank = self._process.comm_summary(self._comm())[1]
        return 0 if self._is_neighbor else min(rank, peers - 1)

    def _is_divided(self, is_receive: bool) -> bool:
        if is_receive and "reduce_scatter" in self._call.name.lower():
            return self._arguments[0] in _IN_PLACE
        return self._call.has_block_for_each_peer(is_receive)

    def read(self, is_receive: bool, address: int, count: int, type_: int) -> Optional[Buffer]:
        """None if it has arrays that MPI ignores."""
        start, is_divided = self._arguments[address], self._is_divided(is_receive)
        is_ignored = start in _IN_PLACE or (is_divided and self._is_away_from_root())
        if not self._is_array(count) and (is_ignored or not is_divided):
            whole = Block(0, signed(self._arguments[count], self._count_size), self._handle(type_))
            return Buffer(is_receive, start, whole.items, whole.type_, None,
                          [] if is_ignored else [whole])
        peers = peer_count(self._process, self._call, self._comm(), is_receive)
        if is_ignored or peers == 0:
            return None
        blocks = self._blocks(count, type_, peers)
        own = blocks[self._own_place(peers)]
        if not is_divided:
            return Buffer(is_receive, start, own.items, own.type_, None, [own._replace(offset=0)])
        return Buffer(is_receive, start, own.items, own.type_,
                      "neighbour" if self._is_neighbor else "rank", blocks)


def buffers_of(process: Process, call: Call, arguments: Arguments,
               handle_size: int) -> List[Buffer]:
    """Without one whose arrays can't be read."""
    reader, buffers = _Reader(process, call, arguments, handle_size), []
    for positions in call.buffers():
        with suppress(gdb.MemoryError, MpidError, OverflowError):
            buffers.append(reader.read(*positions))
    return [buffer for buffer in buffers if buffer]


def buffer_to_show(buffers: List[Buffer]) -> Optional[Buffer]:
    """What the call sends, or else the buffer that it receives into."""
    return next((buffer for buffer in buffers if buffer.blocks), None)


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
    """Offsets count from the buffer's start, and elements from that of their block."""
    kinds = {name: kind for name, (_, kind) in process.predefined_types().items()}
    left_out = 0
    yield f"{'element':>8} {'at byte':>10}  type and value\n"
    for peer, block in enumerate(buffer.blocks):
        # The type of an empty block may be anything.
        if block.items == 0:
            continue
        elements, total = process.elements(block.type_, block.items, most)
        if elements and buffer.peer_noun:
            yield f"block of {buffer.peer_noun} {peer}:\n"
        for index, element in enumerate(elements):
            yield _line(index, element._replace(offset=block.offset + element.offset),
                        buffer.address, kinds.get(element.name, 0))
        most -= len(elements)
        left_out += total - len(elements)
    if left_out:
        yield f"… and {left_out} more\n"
