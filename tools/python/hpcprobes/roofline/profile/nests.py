"""Loop nests whose rounds are so short that the processor overlaps their loops.

A miss in one such loop is often waited for in another, which then gets the samples. Only the sum of
their times can be held against their traffic.
"""

from typing import Dict, List, Optional, Sequence

from hpcprobes.roofline import waiting
from hpcprobes.roofline.profile.code import Code
from hpcprobes.roofline.profile.sums import Sums

# For a round of the outer loop: about what a reorder buffer holds.
_MOST_INSTRUCTIONS = 600


def _sum_of(members: Sequence[Code], threads: int) -> Sums:
    def added(parts: Sequence[Optional[Dict[str, int]]]) -> Optional[Dict[str, int]]:
        return waiting.added(filter(None, parts)) or None

    sums = [member.own for member in members]
    return Sums(added([own.counts for own in sums]), added([own.traffic for own in sums]),
                waiting.added(own.time for own in sums), sum(own.samples for own in sums), threads)


def overlapped_loops(loops: Sequence[Code]) -> Dict[int, Code]:
    """Each such nest as one loop, by the ids of its loops. The one that takes the longest is left
    out, as the others' samples change its time little."""
    instructions = [loop.counted("instructions") or 0 for loop in loops]
    for loop in reversed(loops):
        if loop.parent is not None:
            instructions[loop.parent] += instructions[loop.id]
    nests: Dict[int, List[Code]] = {}
    for loop in loops:
        if loop.parent is not None and loop.parent in nests:
            nests[loop.id] = nests[loop.parent]
            nests[loop.id].append(loop)
        elif 0 < instructions[loop.id] < _MOST_INSTRUCTIONS * (loop.iterations or 0):
            nests[loop.id] = [loop]
    wholes = {}
    for members in (members for key, members in nests.items() if members[0].id == key):
        longest = max(members, key=lambda member: member.ns)
        whole = longest._replace(own=_sum_of(members, longest.own.threads))
        wholes.update({member.id: whole for member in members if member is not longest})
    return wholes
