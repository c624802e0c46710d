"""Which function each block belongs to, and where functions and loops are in the source."""

import os
from typing import Dict, List, NamedTuple, Optional, Sequence, Tuple

import numpy as np

from hpcprobes.roofline.profile import names
from hpcprobes.roofline.profile.files import Module
from hpcprobes.roofline.profile.flow import CALL, JUMP, NONE, Flow
from hpcprobes.roofline.profile.merge import OFFSET_BITS, OFFSET_MASK
from hpcprobes.roofline.profile.symbols import Frame, Location, Symbols, SymbolStore


class Site(NamedTuple):
    """A place in the source. The function's name has its parameters, if it is C++."""

    function: str
    file: Optional[str] = None
    line: Optional[int] = None
    column: int = 0
    # For a loop: the last line of its statement, if the source was at hand.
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


def source_path(file: Optional[str], frame: Optional[Frame]) -> Optional[str]:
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
            name = f"{names.without_signature(target)}@plt" if target else ".plt"
            return Function(module, start, Site(name), True, leads_to=target)
        if not symbol:
            return self._nameless(module, start)
        frame = next((symbols.frames[index] for index in symbols.chain(location.frame)), None)
        parent = (frame and (frame.symbol or frame.name) or follows) if symbol[0] == "." else None
        name = names.source_name(parent or symbol, symbols.is_fortran, frame and frame.name)
        file, line = (frame.file, frame.line) if frame and frame.line else (
            location.file, location.line)
        return Function(module, start, Site(name, source_path(file, frame), line or None), True,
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

    def of(self, block: int) -> Function:
        return self.all[int(self.of_block[block])]

    def first_instruction(self, block: int) -> Location:
        return self.symbols[self.of(block).module].at(int(self._flow.starts[block]) & OFFSET_MASK)

    def last_instruction(self, block: int) -> Location:
        return self.symbols[self.of(block).module].at(int(self._flow.ends[block]) - 1 & OFFSET_MASK)

    def site(self, block: int, frames: Optional[Tuple[int, ...]] = None) -> Site:
        """Where the block ends, as seen from the last of `frames`: by default, from its own."""
        function, location = self.of(block), self.last_instruction(block)
        symbols, name = self.symbols[function.module], function.site.function
        chain = symbols.chain(location.frame)
        frames = chain if frames is None else frames
        frame = symbols.frames[frames[-1]] if frames else None
        if frame and frame.parent != NONE and frame.name and frame.name[0] != ".":
            name = names.source_name(frame.symbol or frame.name, symbols.is_fortran, frame.name)
        if frames and len(chain) > len(frames):
            inlined = symbols.frames[chain[len(frames)]]
            return Site(name, source_path(inlined.call_file, frame), inlined.call_line or None)
        return Site(name, source_path(location.file, frame), location.line or None, location.column)
