"""libmpidbg's callbacks, served from whatever gdb is looking at: a process, or a core."""

import re
from typing import Dict, Iterator, List, Optional, Tuple

import gdb

from .library import Range, Thread

_HEX = r"(0x[0-9a-f]+)"
_SECTION = re.compile(rf"^\s*{_HEX} - {_HEX} is \.(?:data|bss)(?: in (.*))?$", re.M)
_MAPPING = re.compile(rf"^\s*{_HEX} +{_HEX} +\S+ +\S+(?: +([-r][-w][-x][ps]))? *(.*?) *$", re.M)
_CORE_SEGMENT = re.compile(rf"{_HEX}->{_HEX} at \S+ load\d+[ab]? (.*)$", re.M)

# The general registers, in the order of their DWARF numbers.
_REGISTERS = {
    "i386:x86-64": "rax rdx rcx rbx rsi rdi rbp rsp".split() + [f"r{i}" for i in range(8, 16)],
    "aarch64": [f"x{i}" for i in range(31)] + ["sp"],
}


def _output_of(command: str) -> str:
    """Not for one that may fail in a breakpoint's test: gdb would stop waiting for the program."""
    return gdb.execute(command, to_string=True) or ""


def _module_data() -> Iterator[Range]:
    program = gdb.selected_inferior().progspace.filename or "the program"
    for start, end, module in _SECTION.findall(_output_of("info files")):
        yield module or program, int(start, 16), int(end, 16)


def _anonymous_memory() -> Iterator[Tuple[int, int]]:
    mappings = _MAPPING.findall(_output_of("info proc mappings"))
    segments = _CORE_SEGMENT.findall(_output_of("maint info sections"))
    # A core lists only its mapped files, and a gdb before 12 gives no permissions.
    if segments:
        files = {int(start, 16) for start, *_ in mappings}
        for start, end, flags in segments:
            if "READONLY" not in flags and int(start, 16) not in files:
                yield int(start, 16), int(end, 16)
    else:
        for start, end, permissions, name in mappings:
            if permissions in ("rw-p", "rwxp", "") and (name in ("", "[heap]") or "[anon" in name):
                yield int(start, 16), int(end, 16)


class GdbTarget:
    def identity(self) -> Optional[Tuple[int, int]]:
        inferior = gdb.selected_inferior()
        return (inferior.num, inferior.pid) if inferior.pid else None

    def read(self, address: int, length: int) -> Optional[bytes]:
        try:
            return bytes(gdb.selected_inferior().read_memory(address, length))
        except gdb.error:
            return None

    def find_symbol(self, name: str) -> Optional[int]:
        try:
            return int(gdb.parse_and_eval(f"&{name}"))
        except gdb.error:
            return None  # Always so in Fortran. The library then searches, as in a stripped MPI.

    def writable_ranges(self, with_heap: bool) -> List[Range]:
        ranges = list(_module_data())
        try:
            if with_heap:
                ranges += [(None, start, end) for start, end in _anonymous_memory()]
        except gdb.error:
            pass  # Some remote targets can't tell. The library says so if it needs the heap.
        return ranges

    def modules(self) -> List[Range]:
        spans: Dict[str, Tuple[int, int]] = {}
        for start, end, _, path in _MAPPING.findall(_output_of("info proc mappings")):
            if path.startswith("/") or path == "[vdso]":
                spans[path] = spans.get(path, (int(start, 16), 0))[0], int(end, 16)
        return [(path, start, end) for path, (start, end) in spans.items()]

    def selected_thread(self) -> Thread:
        frame = gdb.newest_frame()
        architecture = frame.architecture().name()
        if architecture not in _REGISTERS:
            raise gdb.error(f"stacks can't be read on {architecture}")
        registers = [int(frame.read_register(name)) % (1 << 64)
                     for name in _REGISTERS[architecture]]
        return Thread(gdb.selected_thread().global_num, int(frame.pc()), registers)
