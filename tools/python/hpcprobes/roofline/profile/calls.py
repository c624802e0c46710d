"""The call graph, and the costs of callees shared out among their callers by call counts.

As in gprof, every call of a function is taken to cost the same, and the functions of a recursive
cycle are taken as one.
"""

import re
from collections import defaultdict
from typing import DefaultDict, Dict, Iterator, List, NamedTuple, Set, Tuple

import numpy as np
from numpy.typing import NDArray

from hpcprobes.roofline.profile.files import Integers
from hpcprobes.roofline.profile.flow import CALL, INDIRECT_JUMP, JUMP, NONE, Flow
from hpcprobes.roofline.profile.functions import Functions, module_name
from hpcprobes.roofline.profile.graphs import components
from hpcprobes.roofline.profile.merge import OFFSET_BITS

Costs = NDArray[np.float64]

_STARTS_A_TEAM = re.compile(r"GOMP_(parallel|task|teams)|__kmpc_(fork_|omp_task$|taskloop)")


class _Call(NamedTuple):
    block: int
    callee: int
    times: int


class Calls(NamedTuple):
    """The calls that leave their function's cycle, each with its share of the callee's costs."""

    block: Integers
    callee: Integers
    costs: Costs
    # For each function: its own costs and its callees'.
    totals: Costs


def _transfers(flow: Flow, functions: Functions) -> Iterator[Tuple[_Call, int]]:
    """Calls and tail calls, each with its kind of edge."""
    edges = flow.edges.where(flow.edges.target != NONE)
    callees = functions.of_block[edges.target]
    # What follows a call that never returns is another function, and no callee.
    runs_on = (edges.kind == JUMP) & (edges.address == flow.ends[edges.source]) & np.isin(
        edges.source, flow.edges.source[flow.edges.kind == CALL])
    chosen = (functions.of_block[edges.source] != callees) & ~runs_on
    return zip(map(_Call, *(column[chosen].tolist()
                            for column in (edges.source, callees, edges.times))),
               edges.kind[chosen].tolist())


def _bound_calls(flow: Flow, functions: Functions) -> List[_Call]:
    """The first call through an entry of the PLT goes by way of the dynamic linker, which would
    seem to call all that any module does. That call is given back to the entry."""
    owners = functions.of_block.tolist()
    linkers = {index for index, module in enumerate(functions.modules)
               if module_name(module).startswith("ld-")}
    calls, resolved = [], {}
    for call, kind in _transfers(flow, functions):
        caller, callee = functions.all[owners[call.block]], functions.all[call.callee]
        if kind == INDIRECT_JUMP and caller.module in linkers and callee.module not in linkers:
            resolved[callee.site.function] = call.callee
        else:
            calls.append(call)
    for block in np.flatnonzero(flow.runs).tolist():
        function = functions.all[owners[block]]
        if function.leads_to in resolved and (block == 0 or owners[block - 1] != owners[block]):
            calls.append(_Call(block, resolved[function.leads_to], 1))
    return calls


def _forks(flow: Flow, functions: Functions) -> Iterator[_Call]:
    """OpenMP's runtime isn't counted, so nothing links a parallel region to the call that starts
    it but their lines, or else their function's name."""
    edges = flow.edges.where(flow.edges.kind != INDIRECT_JUMP)
    is_fork = np.array([bool(_STARTS_A_TEAM.match(function.leads_to or ""))
                        for function in functions.all] + [False])
    is_runtime = np.array([module.role == "openmp" for module in functions.modules], bool)
    callees = np.where(edges.target == NONE, NONE, functions.of_block[edges.target])
    chosen = (is_fork[callees] | is_runtime[edges.address >> OFFSET_BITS]) & (
        functions.of_block[edges.source] != callees)
    sites: DefaultDict[Tuple[int, str], List[Tuple[int, int, int]]] = defaultdict(list)
    for block, times in zip(edges.source[chosen].tolist(), edges.times[chosen].tolist()):
        site = functions.site(block)
        module = functions.of(block).module
        sites[module, site.function].append((site.line or 0, block, times))
    for index, function in enumerate(functions.all):
        near = sites[function.module, function.site.function] if function.is_outlined else []
        distances = [abs(line - (function.site.line or 0)) for line, _, _ in near]
        yield from (_Call(block, index, times) for (_, block, times), distance
                    in zip(near, distances) if distance == min(distances))


def share_out(flow: Flow, functions: Functions, own: Costs) -> Calls:
    """`own` has a row of costs for each block."""
    calls = _bound_calls(flow, functions) + list(_forks(flow, functions))
    block, callee, times = np.array(calls, np.int64).reshape(-1, 3).T
    caller = functions.of_block[block]
    successors: DefaultDict[int, Set[int]] = defaultdict(set)
    for source, target in zip(caller.tolist(), callee.tolist()):
        successors[source].add(target)
    cycles = list(components(range(len(functions.all)), successors))
    cycle_of = np.zeros(len(functions.all), np.int64)
    for index, members in enumerate(cycles):
        cycle_of[members] = index
    leaves = cycle_of[caller] != cycle_of[callee]
    block, caller, callee, times = block[leaves], caller[leaves], callee[leaves], times[leaves]
    shares = times / np.bincount(cycle_of[callee], times, len(cycles))[cycle_of[callee]]

    totals, of_cycle = (np.zeros((size, own.shape[1])) for size in (len(cycle_of), len(cycles)))
    np.add.at(totals, functions.of_block, own)
    np.add.at(of_cycle, cycle_of, totals)
    made_by: Dict[int, List[int]] = defaultdict(list)
    for index, cycle in enumerate(cycle_of[caller].tolist()):
        made_by[cycle].append(index)
    # Callees come first.
    for cycle, made in sorted(made_by.items()):
        of_cycle[cycle] += shares[made] @ of_cycle[cycle_of[callee[made]]]
    costs = shares[:, None] * of_cycle[cycle_of[callee]]
    np.add.at(totals, caller, costs)
    # A function through which a cycle is entered bears the whole cycle's costs for those calls.
    entered = np.zeros_like(totals)
    np.add.at(entered, callee, costs)
    return Calls(block, callee, costs, np.maximum(totals, entered))
