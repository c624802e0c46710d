"""Where each loop of the machine code is in the source."""

from collections import defaultdict
from typing import DefaultDict, List, NamedTuple, Optional, Sequence, Set, Tuple

from hpcprobes.roofline.profile.flow import NONE
from hpcprobes.roofline.profile.functions import Functions, Site, source_path
from hpcprobes.roofline.profile.loops import Loop
from hpcprobes.roofline.profile.statements import Statement
from hpcprobes.roofline.profile.symbols import Location

# A loop that is inlined from here is shown where the program calls for it.
_SYSTEM_HEADERS = ("/usr/include/", "/include/c++/", "/lib/gcc/", "/lib/clang/")

_Lines = Set[Tuple[Optional[str], int]]


class _Branch(NamedTuple):
    """Where the debug information puts a loop."""

    site: Site
    # The statements around that line, from the outermost.
    statements: Sequence[Statement] = ()
    # The line may be a loop without a loop's keyword: array syntax, or a call of an algorithm.
    may_be_loop: bool = False


def _branch(functions: Functions, loop: Loop, *others: Location) -> _Branch:
    """In the deepest inline frame that holds all its branches, and the `others`. Most instructions
    say less, as compilers move them in from around the loop. Its line is the first among the
    branches that repeat or end it."""
    function = functions.of(loop.header)
    symbols = functions.symbols[function.module]
    if not symbols.frames:
        return _Branch(Site(function.site.function))
    chains = {symbols.chain(location.frame)
              for location in (*map(functions.last_instruction, loop.branches), *others)}
    common = tuple(level[0] for level in zip(*filter(None, chains)) if len(set(level)) == 1)
    own = [depth for depth, index in enumerate(common, 1)
           if not any(part in (symbols.frames[index].file or "") for part in _SYSTEM_HEADERS)]
    frames = common[:own[-1]] if own else common
    frame = symbols.frames[frames[-1]] if frames else None
    home = frame and source_path(frame.file, frame)
    sites = [functions.site(block, frames) for block in loop.tests]
    site = min(sites, key=lambda each: (not each.line, each.file != home, each.line or 0,
                                        each.column))
    if not site.file or not site.line:
        return _Branch(Site(site.function))
    return _Branch(site, [each for each in symbols.statements(site.file)
                          if each.first <= site.line <= each.last],
                   symbols.is_fortran or frames != common)


def _openmp_branch(functions: Functions, loop: Loop, taken: _Lines) -> Optional[_Branch]:
    """gcc gives an OpenMP loop's branch the place of the body's last statement, which may be deep
    in an inlined function. The loop's first instruction is then outside that function."""
    if not functions.of(loop.header).is_outlined:
        return None
    branch = _branch(functions, loop, functions.first_instruction(loop.header))
    is_its_own = any(each.has_directive and (branch.site.file, each.line) not in taken
                     for each in branch.statements[-1:])
    return branch if is_its_own else None


def _statement(branch: _Branch, inner: Sequence[_Branch], taken: _Lines) -> Optional[Statement]:
    """`taken` has the lines of the loops around it."""
    if not branch.statements:
        return None
    nearest, site = branch.statements[-1], branch.site
    free = [each for each in branch.statements if (site.file, each.line) not in taken]
    shared = [each for each in free if each.has_directive and each != nearest]
    if shared and any(each.site.file == site.file and nearest in each.statements for each in inner):
        return shared[-1]
    is_plausible = nearest.has_directive or not branch.may_be_loop
    return nearest if site.line == nearest.line or (nearest in free and is_plausible) else None


def loop_sites(functions: Functions, loops: Sequence[Loop]) -> List[Site]:
    branches = [_branch(functions, loop) for loop in loops]
    inner: DefaultDict[int, List[_Branch]] = defaultdict(list)
    for loop, branch in zip(loops, branches):
        inner[loop.parent].append(branch)
    sites = []
    taken: List[_Lines] = []
    for index, (loop, branch) in enumerate(zip(loops, branches)):
        around = set() if loop.parent == NONE else taken[loop.parent]
        branch = _openmp_branch(functions, loop, around) or branch
        site, statement = branch.site, _statement(branch, inner[index], around)
        # The loop that fetches a schedule's chunks is at the directive, and is one with the next.
        is_schedule = statement and (site.line or 0) < statement.line
        if statement:
            is_exact = site.line == statement.line and not statement.has_directive
            site = site._replace(line=statement.line, column=site.column * is_exact,
                                 last_line=statement.last)
        taken.append(around if is_schedule else around | {(site.file, site.line or 0)})
        sites.append(site)
    return sites
