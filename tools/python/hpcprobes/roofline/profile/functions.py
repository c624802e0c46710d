"""Which function each block belongs to, and where functions and loops are in the source."""

import os
from typing import Dict, List, NamedTuple, Optional, Sequence, Tuple

import numpy as np

from hpcprobes.roofline.profile import names
from hpcprobes.roofline.profile.files import Module
from hpcprobes.roofline.profile.flow import CALL, JUMP, NONE, Flow
from hpcprobes.roofline.profile.loops import Loop
from hpcprobes.roofline.profile.merge import OFFSET_BITS, OFFSET_MASK
from hpcprobes.roofline.profile.symbols import Frame, Location, Symbols, SymbolStore

# A loop that is inlined from here is shown where the program calls for it.
_SYSTEM_HEADERS = ("/usr/include/", "/include/c++/", "/lib/gcc/", "/lib/clang/")


class Site(NamedTuple):
    """A place in the source. The function's name has its parameters, if it is C++."""

    function: str
    file: Optional[str] = None
    line: Optional[int] = None
    column: int = 0
    # For a loop: the last line of its branches.
    last_line: int = 0


class Function(NamedTuple):
    """One of the machine code. A copy or an OpenMP region has the site of its parent."""

    module: int
    start: int
    site: Site
    is_named: bool
    is_outlined: bool = False
    is_cold: bool = False
    # For an entry of the PLT, the name of the function that it leads to.
    leads_to: Optional[str] = None


def module_name(module: Module) -> str:
    return os.path.basename(module.path) if module.path else "[generated code]"


def _path(file: Optional[str], frame: Optional[Frame]) -> Optional[str]:
    folder = frame and frame.build_folder
    if file and folder and not file.startswith(folder + "/"):
        file = os.path.join(folder, file)
    return file and os.path.normpath(file)


class Functions:
    """`of_block` has each block's index into `all`."""

    def __init__(self, flow: Flow, modules: Sequence[Module], store: SymbolStore) -> None:
        self._flow = flow
        self.modules = modules
        self.symbols: List[Symbols] = []
        self.all: List[Function] = []
        self.of_block = np.full(len(flow.starts), NONE)
        edges = flow.edges.where(flow.edges.target != NONE)
        is_entry = (edges.kind == CALL) | (
            flow.starts[edges.source] >> OFFSET_BITS != edges.address >> OFFSET_BITS)
        self._entries = set(edges.target[is_entry].tolist())
        bounds = np.searchsorted(flow.starts >> OFFSET_BITS, np.arange(len(modules) + 1)).tolist()
        for index, (first, last) in enumerate(zip(bounds, bounds[1:])):
            offsets = np.r_[flow.starts[first:last], flow.ends[first:last] - 1] & OFFSET_MASK
            self.symbols.append(store.symbols(modules[index], np.unique(offsets).tolist()))
            self._add_module(index, range(first, last))
        self._join_parts()

    def _nameless(self, module: int, start: int, has_offset: bool = True) -> Function:
        name = module_name(self.modules[module]) + f"+{start:#x}" * has_offset
        return Function(module, start, Site(name), False)

    def _function(self, module: int, location: Location) -> Function:
        symbols = self.symbols[module]
        start, symbol, is_plt_entry, follows = symbols.functions[location.function]
        if is_plt_entry:
            target = names.source_name(symbol or "", symbols.is_fortran)
            return Function(module, start, Site(f"{names.without_signature(target)}@plt"), True,
                            leads_to=target)
        if not symbol:
            return self._nameless(module, start)
        frame = next((symbols.frames[index] for index in symbols.chain(location.frame)), None)
        parent = (frame and (frame.symbol or frame.name) or follows) if symbol[0] == "." else None
        name = names.source_name(parent or symbol, symbols.is_fortran, frame and frame.name)
        file, line = (frame.file, frame.line) if frame and frame.line else (
            location.file, location.line)
        return Function(module, start, Site(name, _path(file, frame), line or None), True,
                        names.is_outlined(symbol), names.is_cold(symbol))

    def _add_module(self, module: int, blocks: range) -> None:
        """Code that no symbol covers is cut into functions at the targets of calls."""
        known: Dict[int, int] = {}
        nameless = NONE
        owners = []
        offsets = self._flow.starts[blocks.start:blocks.stop] & OFFSET_MASK
        for block, offset in zip(blocks, offsets.tolist()):
            location = self.symbols[module].at(offset)
            if location.function == NONE and (nameless == NONE or block in self._entries):
                nameless = len(self.all)
                self.all.append(self._nameless(module, offset, block in self._entries))
            elif location.function != NONE and location.function not in known:
                known[location.function] = len(self.all)
                self.all.append(self._function(module, location))
            owners.append(known.get(location.function, nameless))
        self.of_block[blocks.start:blocks.stop] = owners

    def _join_parts(self) -> None:
        """A function's cold part may lie in one of its loops. In a stripped module, only the jump
        back into the middle of the function tells it from a function of its own."""
        edges = self._flow.edges
        edges = edges.where((edges.kind == JUMP) & (edges.target != NONE)
                            & (edges.address != self._flow.ends[edges.source]))
        sources, targets = self.of_block[edges.source], self.of_block[edges.target]
        called = set(self.of_block[list(self._entries)].tolist())
        owner = np.arange(len(self.all))
        leaves = sources != targets
        for source, target, address in zip(
                sources[leaves].tolist(), targets[leaves].tolist(), edges.address[leaves].tolist()):
            part, whole = self.all[source], self.all[target]
            if whole.is_cold and not part.is_cold:
                owner[target] = source
            elif (not part.is_named and source not in called and target in called
                  and address & OFFSET_MASK != whole.start):
                owner[source] = target
        self.of_block = owner[self.of_block]

    def _last_instruction(self, block: int) -> Tuple[Symbols, Location]:
        address = int(self._flow.ends[block]) - 1
        symbols = self.symbols[self.all[self.of_block[block]].module]
        return symbols, symbols.at(address & OFFSET_MASK)

    def _site(self, block: int, frames: Tuple[int, ...]) -> Site:
        """Where the block ends, as seen from the last of `frames`, which hold it."""
        symbols, location = self._last_instruction(block)
        name = self.all[self.of_block[block]].site.function
        frame = symbols.frames[frames[-1]] if frames else None
        if frame and frame.parent != NONE and (frame.name or ".")[0] != ".":
            name = names.source_name(frame.symbol or frame.name or "", symbols.is_fortran,
                                     frame.name)
        deeper = [symbols.frames[index] for index in symbols.chain(location.frame)[len(frames):]]
        if deeper and frames:
            return Site(name, _path(deeper[0].call_file, frame), deeper[0].call_line or None)
        return Site(name, _path(location.file, frame), location.line or None, location.column)

    def site_of_call(self, block: int) -> Site:
        symbols, location = self._last_instruction(block)
        return self._site(block, symbols.chain(location.frame))

    def site_of_loop(self, loop: Loop) -> Site:
        """In the deepest inline frame that holds all its branches. Other instructions say less,
        as compilers move them in from around the loop. Its statement is the first line among the
        branches that repeat or end it."""
        function = self.all[self.of_block[loop.header]]
        symbols = self.symbols[function.module]
        if not symbols.frames:
            return Site(function.site.function)
        chains = {symbols.chain(self._last_instruction(block)[1].frame) for block in loop.branches}
        frames = tuple(level[0] for level in zip(*filter(None, chains)) if len(set(level)) == 1)
        own = [depth for depth, index in enumerate(frames, 1)
               if not any(part in (symbols.frames[index].file or "") for part in _SYSTEM_HEADERS)]
        frames = frames[:own[-1]] if own else frames
        sites = {block: self._site(block, frames) for block in loop.branches}
        tests = [sites[block] for block in loop.tests if sites[block].line and sites[block].file]
        if not tests:
            return Site(sites[loop.tests[0]].function)
        frame = symbols.frames[frames[-1]] if frames else None
        home = frame and _path(frame.file, frame)
        first = min(tests, key=lambda site: (site.file != home, site.line, site.column))
        return first._replace(last_line=max(
            site.line or 0 for site in sites.values() if site.file == first.file))

    def source(self, module: int, site: Site, count: int) -> List[str]:
        """Up to `count` lines, from the site's own."""
        if not site.file or not site.line:
            return []
        return self.symbols[module].source(site.file, site.line, site.line + count - 1)
