"""The functions and loops of the source, each with its figures.

One of them may be several in the machine code: a function has copies and parallel regions, and a
loop has a vector body and a remainder. Those are added up here.
"""

import os
from collections import Counter
from typing import Dict, Hashable, List, NamedTuple, Optional, Sequence, Tuple

import numpy as np

from hpcprobes.roofline.profile import names
from hpcprobes.roofline.profile.calls import Costs, share_out
from hpcprobes.roofline.profile.files import Integers
from hpcprobes.roofline.profile.flow import NONE, Flow
from hpcprobes.roofline.profile.functions import Functions, Site, module_name
from hpcprobes.roofline.profile.loop_sites import loop_sites
from hpcprobes.roofline.profile.loops import Loop, find_loops
from hpcprobes.roofline.profile.merge import OFFSET_MASK
from hpcprobes.roofline.profile.sums import BlockFigures, Sums

FUNCTION, LOOP, OUTSIDE_LOOPS = "function", "loop", "outside loops"
_MOST_SOURCES = 200
_MOST_SOURCE_LINES = 30


class Code(NamedTuple):
    """A function, a loop without its inner loops, or what a function does outside its loops."""

    kind: str
    # Among those of its kind. The last kind has the id of its function.
    id: int
    function: str
    module: str
    module_path: Optional[str]
    # Of a function's start, or of a loop's header in its busiest copy.
    offset: int
    file: Optional[str]
    line: Optional[int]
    own: Sums
    # Flops, bytes and nanoseconds of inner loops and of callees.
    added: Tuple[float, ...] = (0.0, 0.0, 0.0)
    # The id of the loop around it.
    parent: Optional[int] = None
    # The id of the function whose machine code holds the loop.
    owner: Optional[int] = None
    iterations: Optional[int] = None
    entries: Optional[int] = None
    # The kind and id of the code whose calls cost it most.
    caller: Optional[Tuple[str, int]] = None
    # From `line` on.
    source: Sequence[str] = ()

    @property
    def ns(self) -> int:
        return sum(self.own.time.values())

    @property
    def seconds(self) -> float:
        """The mean of the threads that ran it."""
        return self.ns / self.own.threads / 1e9

    def counted(self, name: str) -> Optional[int]:
        return self.own.counts.get(name) if self.own.counts else None

    @property
    def place(self) -> str:
        return f"{os.path.basename(self.file)}:{self.line}" if self.file else f"{self.offset:#x}"

    @property
    def title(self) -> str:
        if self.kind != LOOP:
            return self.function + ", outside its loops" * (self.kind == OUTSIDE_LOOPS)
        return f"{self.function}, loop at {self.place}"


class Structure(NamedTuple):
    """Each list is in the order of the ids."""

    functions: List[Code]
    loops: List[Code]
    outside_loops: List[Code]


def _numbered(keys: Sequence[Hashable]) -> Tuple[Integers, List[List[int]]]:
    """The number of each key, with NONE at the end for NONE, and the indexes that have each."""
    members: Dict[Hashable, List[int]] = {}
    for index, key in enumerate(keys):
        members.setdefault(key, []).append(index)
    numbers = np.full(len(keys) + 1, NONE)
    for number, indexes in enumerate(members.values()):
        numbers[indexes] = number
    return numbers, list(members.values())


def _loop_keys(loops: Sequence[Loop], sites: Sequence[Site], modules: Sequence[int],
               ) -> List[Hashable]:
    """Loops on one line are one loop, unless one is inside the other at another column."""
    keys: List[Hashable] = []
    depths: List[int] = []
    for loop, site, module in zip(loops, sites, modules):
        outer = sites[loop.parent] if loop.parent != NONE else None
        shares_line = outer is not None and outer[:3] == site[:3]
        depths.append(depths[loop.parent] + (outer.column != site.column)
                      if outer and shares_line else 0)
        keys.append((module, *site[:3], depths[-1]) if site.line else len(keys))
    return keys


class _Builder:
    def __init__(self, flow: Flow, functions: Functions, figures: BlockFigures) -> None:
        self._flow, self._functions, self._figures = flow, functions, figures
        self._loops, self._innermost = find_loops(flow, functions.of_block)
        self._sites = loop_sites(functions, self._loops)
        self._used = np.unique(functions.of_block).tolist()
        numbers, self._function_members = _numbered(
            [(each.module, each.site.function, each.site.file)
             for each in map(functions.all.__getitem__, self._used)])
        self._function_ids = np.full(len(functions.all), NONE)
        self._function_ids[self._used] = numbers[:-1]
        self._loop_ids, self._loop_members = _numbered(_loop_keys(
            self._loops, self._sites,
            [functions.of(loop.header).module for loop in self._loops]))
        self._function_of_block = self._function_ids[functions.of_block]
        self._loop_of_block = self._loop_ids[self._innermost]
        figures.take_off_recording(self._function_of_block, self._loop_of_block)
        self._costs = figures.costs()
        self._calls = share_out(flow, functions, self._costs)
        full_names = {each.site.function for each in functions.all} | {
            site.function for site in self._sites}
        self._names = {name: names.without_signature(name) if "(" in name else name
                       for name in full_names}
        self._overloads = Counter(self._names.values())

    def _code(self, kind: str, number: int, module: int, offset: int, site: Site,
              own: Sums) -> Code:
        """Only overloaded functions keep their parameters."""
        name = self._names[site.function]
        known = self._functions.modules[module]
        return Code(kind, number, name if self._overloads[name] == 1 else site.function,
                    module_name(known), known.path, offset, site.file, site.line, own)

    def _callers(self) -> Dict[int, Tuple[str, int]]:
        """For each function, the code that most of its time is spent for. It looks past the PLT."""
        calls, heaviest = self._calls, {}
        callees = self._function_ids[calls.callee]
        order = np.argsort(calls.costs[:, 2], kind="stable")
        for block, callee in zip(calls.block[order].tolist(), callees[order].tolist()):
            if self._function_of_block[block] != callee:
                heaviest[callee] = block
        callers = {}
        for callee, block in heaviest.items():
            if self._functions.of(block).leads_to is not None:
                block = heaviest.get(self._function_of_block[block], block)
            loop = int(self._loop_of_block[block])
            callers[callee] = (LOOP, loop) if loop != NONE else (
                FUNCTION, int(self._function_of_block[block]))
        return callers

    def _added_to_functions(self) -> Costs:
        """Calls between the parts of one function are among its own costs already."""
        calls, added = self._calls, np.zeros((len(self._function_members), self._costs.shape[1]))
        np.add.at(added, self._function_ids[self._used], calls.totals[self._used])
        np.subtract.at(added, self._function_of_block, self._costs)
        callers = self._function_of_block[calls.block]
        is_inner = callers == self._function_ids[calls.callee]
        np.subtract.at(added, callers[is_inner], calls.costs[is_inner])
        return np.maximum(added, 0)

    def functions(self) -> Tuple[List[Code], List[Code]]:
        """With what each does outside its loops, which is the function itself if it has none."""
        count = len(self._function_members)
        is_outside = self._loop_of_block == NONE
        has_loops = set(self._function_of_block[~is_outside].tolist())
        sums = self._figures.by_group(self._function_of_block, count)
        outside = self._figures.by_group(np.where(is_outside, self._function_of_block, NONE), count)
        added, callers = self._added_to_functions().tolist(), self._callers()
        wholes, rests = [], []
        for number, members in enumerate(self._function_members):
            first = min((self._functions.all[self._used[index]] for index in members),
                        key=lambda each: (each.is_outlined, each.is_cold, each.site.line or 0))
            code = self._code(FUNCTION, number, first.module, first.start, first.site,
                              sums[number])._replace(caller=callers.get(number))
            wholes.append(code._replace(added=tuple(added[number])))
            rests.append(code._replace(kind=OUTSIDE_LOOPS, own=outside[number])
                         if number in has_loops else wholes[-1])
        return wholes, rests

    def _outer_loops(self, index: int) -> List[int]:
        ids = []
        while (index := self._loops[index].parent) != NONE:
            ids.append(int(self._loop_ids[index]))
        return ids

    def _added_to_loops(self) -> Costs:
        totals = np.zeros((len(self._loops) + 1, self._costs.shape[1]))
        np.add.at(totals, self._innermost, self._costs)
        np.add.at(totals, self._innermost[self._calls.block], self._calls.costs)
        added = np.zeros((len(self._loop_members) + 1, self._costs.shape[1]))
        np.subtract.at(added, self._loop_of_block, self._costs)
        for index in reversed(range(len(self._loops))):
            totals[self._loops[index].parent] += totals[index]
            if self._loop_ids[index] not in self._outer_loops(index):
                added[self._loop_ids[index]] += totals[index]
        return np.maximum(added[:-1], 0)

    def _loop(self, number: int, own: Sums, has_source: bool) -> Code:
        members = self._loop_members[number]
        busiest = max(members, key=lambda index: self._loops[index].iterations)
        header, site = self._loops[busiest].header, self._sites[busiest]
        module = self._functions.of(header).module
        source = []
        if has_source and site.file and site.line:
            last = min(max(site.last_line, site.line), site.line + _MOST_SOURCE_LINES - 1)
            source = self._functions.symbols[module].source(site.file, site.line, last)
        return self._code(
            LOOP, number, module, int(self._flow.starts[header]) & OFFSET_MASK, site, own)._replace(
            parent=next((outer for outer in self._outer_loops(busiest) if outer < number), None),
            owner=int(self._function_of_block[header]),
            iterations=sum(self._loops[index].iterations for index in members),
            entries=self._loops[busiest].entries, source=source)

    def loops(self) -> List[Code]:
        sums = self._figures.by_group(self._loop_of_block, len(self._loop_members))
        added = self._added_to_loops().tolist()
        longest = set(sorted(range(len(sums)), key=lambda number: (
            -sum(sums[number].time.values()) - added[number][2],
            -(sums[number].counts or {}).get("bytes", 0)))[:_MOST_SOURCES])
        return [self._loop(number, own, number in longest)._replace(added=tuple(added[number]))
                for number, own in enumerate(sums)]


def find_code(flow: Flow, functions: Functions, figures: BlockFigures) -> Structure:
    builder = _Builder(flow, functions, figures)
    wholes, rests = builder.functions()
    return Structure(wholes, builder.loops(), rests)
