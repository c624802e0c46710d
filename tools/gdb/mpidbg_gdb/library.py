"""libmpidbg through ctypes. It knows nothing of gdb."""

import ctypes
from contextlib import contextmanager
from ctypes import (CFUNCTYPE, POINTER, byref, c_bool, c_char_p, c_int, c_int64, c_size_t, c_uint64,
                    c_void_p)
from typing import (Any, Callable, Dict, FrozenSet, Hashable, Iterator, List, NamedTuple, Optional,
                    Protocol, Sequence, Tuple)

# The module, or None for anonymous memory; the start; and the end.
Range = Tuple[Optional[str], int, int]

LANG_C, LANG_FORTRAN = 0x100, 0x200
KIND_INT, KIND_FLOAT, KIND_COMPLEX = 0x1, 0x4, 0x8
NOT_FOUND = 11
_CALLBACKS_VERSION = 2
_SYNONYMS = {"MPI_LONG_LONG": "MPI_LONG_LONG_INT", "MPI_C_FLOAT_COMPLEX": "MPI_C_COMPLEX"}


class Thread(NamedTuple):
    number: int
    pc: int
    # In the order of their DWARF numbers.
    registers: List[int]


class Target(Protocol):
    def identity(self) -> Optional[Hashable]:
        """Changes when the target does, and is None while there is none."""

    def read(self, address: int, length: int) -> Optional[bytes]: ...

    def find_symbol(self, name: str) -> Optional[int]: ...

    def writable_ranges(self, with_heap: bool) -> List[Range]: ...

    def modules(self) -> List[Range]: ...

    def selected_thread(self) -> Thread: ...


class MpidError(Exception):
    def __init__(self, message: str, code: Optional[int] = None) -> None:
        super().__init__(message)
        self.code = code


class Reply(NamedTuple):
    text: str
    notes: str
    has_failed: bool


class Side(NamedTuple):
    """A send or a receive. Its type is the process's, or else that of a saved file."""
    items: int
    type_: str
    saved: Optional[str] = None


class Element(NamedTuple):
    name: str
    offset: int
    size: int


class TypeNames(NamedTuple):
    name: str
    standard_name: Optional[str]


class _Registers(ctypes.Structure):
    _fields_ = [("pc", c_uint64), ("general", c_uint64 * 32)]


_READ = CFUNCTYPE(c_int, c_void_p, c_uint64, c_void_p, c_size_t)
_FIND = CFUNCTYPE(c_int, c_void_p, c_char_p, c_char_p, POINTER(c_uint64))
_VISIT = CFUNCTYPE(None, c_void_p, c_char_p, c_uint64, c_uint64)
_LIST = CFUNCTYPE(c_int, c_void_p, _VISIT, c_void_p)
_VISIT_THREAD = CFUNCTYPE(None, c_void_p, c_int64, POINTER(_Registers))
_LIST_THREADS = CFUNCTYPE(c_int, c_void_p, _VISIT_THREAD, c_void_p)
_TAKE_REPLY = CFUNCTYPE(None, c_char_p, c_char_p, c_bool)


class _Callbacks(ctypes.Structure):
    _fields_ = [("version", c_int), ("read_memory", _READ), ("find_symbol", _FIND),
                ("list_writable_ranges", _LIST), ("list_threads", _LIST_THREADS),
                ("list_modules", _LIST)]


class _NameMapEntry(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("size", c_int), ("c_handle", c_uint64),
                ("fortran_handle", c_int64), ("kind", c_int)]


class _Element(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("offset", c_int64), ("size", c_int64)]


class _Totals(ctypes.Structure):
    _fields_ = [("elements", c_int64), ("bytes", c_int64 * 3), ("overlap", c_int),
                ("overlap_offset", c_int64)]


class _Topology(ctypes.Structure):
    _fields_ = [("kind", c_int), ("ndims", c_int), ("arrays", c_void_p * 3), ("indegree", c_int),
                ("outdegree", c_int)]


def _text(raw: Optional[bytes]) -> str:
    return (raw or b"").decode(errors="backslashreplace")


def _raw(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


class Process:
    """Call refresh() before each series of queries. Handles are C handles, unless said."""

    def __init__(self, bridge: str, target: Target) -> None:
        # The bridge links libmpidbg, whose functions are found through it.
        self._c = ctypes.PyDLL(bridge)
        self._c.mpid_last_error.restype = self._c.mpid_combiner_name.restype = c_char_p
        self._target = target
        self._identity: Optional[Hashable] = None
        self._handle = c_void_p()
        self._with_heap = False
        self._predefined: FrozenSet[int] = frozenset()
        self._interruption: Optional[BaseException] = None
        self._callbacks = _Callbacks(_CALLBACKS_VERSION, _READ(self._guarded(self._read)),
                                     _FIND(self._guarded(self._find_symbol)),
                                     _LIST(self._guarded(self._list_ranges)),
                                     _LIST_THREADS(self._guarded(self._list_threads)),
                                     _LIST(self._guarded(self._list_modules)))

    def _guarded(self, callback: Callable[..., bool]) -> Callable[..., int]:
        """An exception, such as that of Ctrl-C, can't pass through C. It is kept for afterwards."""
        def call(_context: int, *arguments: Any) -> int:
            try:
                return 0 if not self._interruption and callback(*arguments) else -1
            except BaseException as exception:
                self._interruption = exception
                return -1
        return call

    def _read(self, address: int, buffer: int, length: int) -> bool:
        data = self._target.read(address, length)
        if data is not None:
            ctypes.memmove(buffer, data, length)
        return data is not None

    def _find_symbol(self, _module: bytes, name: bytes, result: Any) -> bool:
        result[0] = self._target.find_symbol(name.decode()) or 0
        return bool(result[0])

    def _list_ranges(self, visit: Any, data: int) -> bool:
        for module, start, end in self._target.writable_ranges(self._with_heap):
            visit(data, _raw(module) if module else None, start, end)
        return True

    def _list_threads(self, visit: Any, data: int) -> bool:
        """Commands ask only about the selected thread, and switching to others disturbs gdb."""
        thread = self._target.selected_thread()
        registers = _Registers(thread.pc, (c_uint64 * 32)(*thread.registers))
        visit(data, thread.number, byref(registers))
        return True

    def _list_modules(self, visit: Any, data: int) -> bool:
        for module, start, end in self._target.modules():
            visit(data, _raw(module or ""), start, end)
        return True

    def _check(self, code: int) -> None:
        interruption, self._interruption = self._interruption, None
        if interruption:
            raise interruption
        if code:
            raise MpidError(_text(self._c.mpid_last_error()), code)

    def refresh(self, with_heap: bool = False) -> None:
        """Forgets what was read, since the target may have run, or been written to or replaced.

        Requests need the heap, and so does listing Open MPI's types or finding one by name.
        """
        self._with_heap = with_heap
        identity = self._target.identity()
        if identity is None:
            raise MpidError("there is no process or core to look at")
        if identity == self._identity:
            self._c.mpid_process_drop_caches(self._handle)
            return
        self._c.mpid_process_free(self._handle)
        self._handle = c_void_p()
        self._check(self._c.mpid_process_create(byref(self._callbacks), None, byref(self._handle)))
        self._identity, self._predefined = identity, frozenset()

    def handle_size(self) -> int:
        size = c_size_t()
        self._check(self._c.mpid_process_query_mpi(self._handle, None, byref(size)))
        return size.value

    @contextmanager
    def _found(self, noun: str, handle: int, language: int = LANG_C) -> Iterator[c_void_p]:
        found = c_void_p()
        try:
            self._check(getattr(self._c, f"mpid_{noun}_query")(
                self._handle, c_uint64(handle), language, byref(found)))
            yield found
        finally:
            getattr(self._c, f"mpid_{noun}_handle_free")(found)

    def _take_string(self, string: c_char_p) -> str:
        text = _text(string.value)
        self._c.mpid_free(string)
        return text

    def type_from_fortran(self, fortran_handle: int) -> int:
        handle = c_uint64()
        with self._found("type", fortran_handle, LANG_FORTRAN) as type_:
            self._check(self._c.mpid_type_query_basic(type_, *[None] * 7, byref(handle), None))
        return handle.value

    def predefined_types(self) -> Dict[str, Tuple[int, int]]:
        """The handle and the kind of each name in mpi.h."""
        entries, count = POINTER(_NameMapEntry)(), c_int64()
        self._check(self._c.mpid_type_query_predefined_map(self._handle, byref(entries),
                                                           byref(count)))
        types = {_text(entry.name): (entry.c_handle, entry.kind)
                 for entry in entries[:count.value]}
        self._c.mpid_free(entries)
        return types

    def predefined_type(self, name: str) -> int:
        """The handle that `name` stands for in mpi.h, or else 0."""
        return self.predefined_types().get(name.upper(), (0, 0))[0]

    def is_predefined(self, handle: int) -> bool:
        if not self._predefined:
            self._predefined = frozenset(each for each, _ in self.predefined_types().values())
        return handle in self._predefined

    def elements(self, handle: int, count: int, most: int) -> Tuple[List[Element], int]:
        """The first elements of a buffer, and the number of all."""
        map_, totals, element, found = c_void_p(), _Totals(), _Element(), []
        with self._found("type", handle) as type_:
            self._check(self._c.mpid_type_query_typemap(type_, byref(map_)))
        try:
            self._check(self._c.mpid_typemap_query_totals(map_, c_int64(count), byref(totals)))
            for index in range(min(most, totals.elements)):
                self._check(self._c.mpid_typemap_query_element(map_, c_int64(index),
                                                               byref(element)))
                found.append(Element(_text(element.name), element.offset, element.size))
        finally:
            self._c.mpid_typemap_free(map_)
        return found, totals.elements

    def type_has_name(self, handle: int, name: str, or_a_part: bool) -> bool:
        """False for a handle that is no datatype, as an argument that MPI ignores may be."""
        result = c_bool()
        code = self._c.mpidbg_gdb_type_has_name(self._handle, c_uint64(handle),
                                                _raw(_SYNONYMS.get(name.upper(), name)), or_a_part,
                                                byref(result))
        self._check(0 if code == NOT_FOUND else code)
        return result.value

    def type_names(self, handle: int) -> TypeNames:
        name, standard = c_char_p(), c_char_p()
        with self._found("type", handle) as type_:
            self._check(self._c.mpid_type_query_basic(type_, byref(name), *[None] * 8))
            self._c.mpid_type_query_standard_name(type_, byref(standard))
        return TypeNames(self._take_string(name), _text(standard.value) or None)

    def type_extent(self, handle: int) -> int:
        extent = c_int64()
        with self._found("type", handle) as type_:
            self._check(self._c.mpid_type_query_basic(type_, *[None] * 3, byref(extent),
                                                      *[None] * 5))
        return extent.value

    def type_combiner(self, handle: int) -> str:
        combiner = c_int()
        with self._found("type", handle) as type_:
            self._check(self._c.mpid_type_query_combiner_kind(type_, byref(combiner)))
        return _text(self._c.mpid_combiner_name(combiner))

    def type_parts(self, handle: int) -> List[int]:
        count = c_int64()
        with self._found("type", handle) as type_:
            self._check(self._c.mpid_type_query_envelope(type_, None, None, byref(count)))
            parts = (c_uint64 * count.value)()
            self._check(self._c.mpid_type_query_combiner(type_, c_int64(0), c_int64(0), count, None,
                                                         None, parts, None))
        return list(parts)

    def comm_summary(self, handle: int, language: int = LANG_C) -> Tuple[str, int, int]:
        """The name, the rank and the size."""
        name, rank, size = c_char_p(), c_int(), c_int()
        with self._found("comm", handle, language) as comm:
            self._check(self._c.mpid_comm_query_basic(comm, byref(name), None, byref(rank),
                                                      byref(size), None, None))
        return self._take_string(name), rank.value, size.value

    def comm_c_handle(self, handle: int, language: int) -> int:
        c_handle = c_uint64()
        with self._found("comm", handle, language) as comm:
            self._check(self._c.mpid_comm_query_basic(comm, *[None] * 5, byref(c_handle)))
        return c_handle.value

    def comm_sizes(self, handle: int) -> Tuple[int, int]:
        """Of the local group, and of the remote one, which is 0 but in an intercommunicator."""
        local, remote = c_int(), c_int()
        with self._found("comm", handle) as comm:
            self._check(self._c.mpid_comm_query_procs(comm, byref(local), None, byref(remote),
                                                      None))
        return local.value, remote.value

    def comm_degrees(self, handle: int) -> Tuple[int, int]:
        """How many neighbours it receives from, and sends to."""
        topology = POINTER(_Topology)()
        with self._found("comm", handle) as comm:
            self._check(self._c.mpid_comm_query_topo(comm, byref(topology)))
        degrees = topology.contents.indegree, topology.contents.outdegree
        self._c.mpid_free(topology)
        return degrees

    def _reply(self, function: Any, *arguments: Any) -> Reply:
        """A function that gives no reply returns an error code."""
        replies = []
        code = function(self._handle, *arguments, _TAKE_REPLY(
            lambda text, notes, failed: replies.append(Reply(_text(text), _text(notes), failed))))
        self._check(0 if replies else code)
        return replies[0]

    def requests(self, internal: bool) -> Reply:
        return self._reply(self._c.mpidbg_gdb_requests, c_bool(internal))

    def request_summary(self, handle: int, language: int) -> str:
        return self._reply(self._c.mpidbg_gdb_request, c_uint64(handle), language).text

    def call(self) -> Reply:
        """The MPI call that the selected thread is in."""
        return self._reply(self._c.mpidbg_gdb_call, c_int64(self._target.selected_thread().number))

    def ask(self, command: str, subject: str = "", internal: bool = False,
            map_count: Optional[int] = None) -> Reply:
        """What `mpidbg COMMAND SUBJECT` would print."""
        return self._reply(self._c.mpidbg_gdb_ask, _raw(command), _raw(subject), c_bool(internal),
                           c_int64(-1 if map_count is None else map_count))

    def match(self, sides: Sequence[Side]) -> Reply:
        """The send comes first."""
        texts = c_char_p * 2
        return self._reply(self._c.mpidbg_gdb_match, (c_int64 * 2)(*(s.items for s in sides)),
                           texts(*(_raw(s.type_) for s in sides)),
                           texts(*(_raw(s.saved) if s.saved else None for s in sides)))
