"""The arguments of the C function that a frame has just entered."""

from typing import Iterable, List, Optional, cast

import gdb

INT, WORD = 4, 8
_WORD_MASK = (1 << 64) - 1

# For each architecture: the registers of the first arguments. The others follow on the stack.
_REGISTERS = {
    "i386:x86-64": ["rdi", "rsi", "rdx", "rcx", "r8", "r9"],
    "aarch64": [f"x{i}" for i in range(8)],
}


def read_integers(address: int, count: int, size: int) -> List[int]:
    data = bytes(gdb.selected_inferior().read_memory(address, count * size)) if count else b""
    return [int.from_bytes(data[i:i + size], "little") for i in range(0, len(data), size)]


def register(name: str) -> int:
    return int(gdb.parse_and_eval(f"${name}"))


def signed(word: int, size: int) -> int:
    sign = 1 << (8 * size - 1)
    return (word & (sign - 1)) - (word & sign)


class Arguments:
    """Serves every stop at the place where it was made. Each is a word, padded with any bytes.

    Asking gdb for a frame costs half as much again as the stop itself, so this does so only once,
    unless the MPI has debug information.
    """

    def __init__(self) -> None:
        frame = gdb.newest_frame()
        self._architecture = frame.architecture().name()
        self._registers = _REGISTERS.get(self._architecture, [])
        # From the stack pointer up to the caller's, which depends on how much prologue has run.
        self._stack_offset: Optional[int] = None
        # With debug information gdb stops after the prologue, where the registers may have changed.
        self._symbols: List[gdb.Symbol] = []
        if frame.function():
            block = frame.block()
            while not block.function and block.superblock:
                block = block.superblock
            symbols = cast(Iterable[gdb.Symbol], block)
            self._symbols = [symbol for symbol in symbols if symbol.is_argument]

    def __getitem__(self, position: int) -> int:
        word = self._from_symbol(position) if self._symbols else None
        return (self._from_convention(position) if word is None else word) & _WORD_MASK

    def _from_symbol(self, position: int) -> Optional[int]:
        value = self._symbols[position].value(gdb.newest_frame())
        return None if value.is_optimized_out else int(value)

    def _from_convention(self, position: int) -> int:
        if not self._registers:
            raise gdb.error(f"on {self._architecture}, arguments need an MPI's debug information")
        if position < len(self._registers):
            return register(self._registers[position])
        if self._stack_offset is None:
            caller = gdb.newest_frame().older()
            if not caller:
                raise gdb.error("can't find the caller's frame")
            self._stack_offset = int(caller.read_register("sp")) - register("sp")
        slot = position - len(self._registers)
        return read_integers(register("sp") + self._stack_offset + WORD * slot, 1, WORD)[0]
