"""The loops of the flow graph, with calls falling through.

A loop is a strongly connected set of a function's blocks, and its inner loops are those that stay
once the edges back to its header are gone. These are the natural loops wherever there is one way
in. Where there are several, the header is the block that was entered most.
"""

from collections import defaultdict
from typing import Collection, DefaultDict, List, NamedTuple, Set, Tuple

import numpy as np

from hpcprobes.roofline.profile.files import Integers
from hpcprobes.roofline.profile.flow import CALL, NONE, Flow
from hpcprobes.roofline.profile.graphs import components

# An interpreter's computed gotos nest a loop for each of its instructions.
_DEEPEST = 24


class Loop(NamedTuple):
    """A loop of the machine code. Its parent comes before it in the list."""

    header: int
    parent: int
    iterations: int
    entries: int
    # The blocks that end in a branch, inner loops' too, and those that repeat or end this one.
    branches: List[int]
    tests: List[int]


class _Finder:
    def __init__(self, flow: Flow, function_of_block: Integers) -> None:
        edges = flow.edges.where(flow.edges.target != NONE)
        is_local = (edges.kind != CALL) & (
            function_of_block[edges.source] == function_of_block[edges.target])
        # A function can't have a loop without an edge that leads back.
        leading_back = edges.source[is_local & (edges.target <= edges.source)]
        has_loops = np.isin(function_of_block, function_of_block[leading_back])
        self.candidates = np.flatnonzero(has_loops).tolist()
        self._runs = flow.runs.tolist()
        self._successors: DefaultDict[int, Set[int]] = defaultdict(set)
        self._incoming: DefaultDict[int, List[Tuple[int, int]]] = defaultdict(list)
        wanted = has_loops[edges.target]
        for source, target, times, local in zip(*(
                column[wanted].tolist()
                for column in (edges.source, edges.target, edges.times, is_local))):
            self._incoming[target].append((source if local else NONE, times))
            if local:
                self._successors[source].add(target)
        # Without the edges back to the headers that have been found.
        self._forward = {block: set(targets) for block, targets in self._successors.items()}
        self.loops: List[Loop] = []
        self.innermost = np.full(len(self._runs), NONE)

    def _header(self, body: Set[int]) -> Tuple[int, int]:
        """With the number of times that the loop was entered."""
        entered = {block: sum(n for source, n in self._incoming[block] if source not in body)
                   for block in body}
        if not any(entered.values()):
            # It was entered from code that isn't counted.
            entered = {block: max(self._runs[block] - sum(n for _, n in self._incoming[block]), 0)
                       for block in body}
        return max(body, key=lambda block: (entered[block], -block)), sum(entered.values())

    def _add(self, body: Set[int], parent: int, depth: int) -> None:
        header, entries = self._header(body)
        latches = {source for source, _ in self._incoming[header] if source in body}
        tests = latches | {block for block in body if not self._successors[block] <= body}
        branches = tests | {block for block in body if len(self._successors[block]) > 1}
        self.loops.append(Loop(header, parent, self._runs[header], entries, sorted(branches),
                               sorted(tests)))
        self.innermost[list(body)] = len(self.loops) - 1
        for latch in latches:
            self._forward[latch].discard(header)
        if depth < _DEEPEST:
            self.search(body, len(self.loops) - 1, depth + 1)

    def search(self, blocks: Collection[int], parent: int, depth: int) -> None:
        for members in list(components(blocks, self._forward)):
            if len(members) > 1 or members[0] in self._forward.get(members[0], ()):
                self._add(set(members), parent, depth)


def find_loops(flow: Flow, function_of_block: Integers) -> Tuple[List[Loop], Integers]:
    """With the index of each block's innermost loop, or NONE."""
    finder = _Finder(flow, function_of_block)
    finder.search(dict.fromkeys(finder.candidates), NONE, 1)
    return finder.loops, finder.innermost
