"""From a symbol to the name that its programmer knows."""

import re
from typing import Optional

# What compilers add to the parts and copies of a function, and linkers to its versions.
_SUFFIXES = re.compile(r"(?:\.(?:_omp_fn|_omp_cpyfn|_loopfn|omp_outlined\w*|omp_par|cold|"
                       r"part|constprop|isra|lto_priv|localalias|llvm|specialized|\d*))+$|@.*")
_OUTLINED = re.compile(r"\._omp_fn|\.omp_|\._loopfn|\.\.omp_par")
_COLD = re.compile(r"\.cold(?:\.\d+)?$")
# A procedure of a module, from gfortran, Intel's compilers and flang.
_FORTRAN = re.compile(r"__([a-z]\w*?)_MOD_(\w+)|([a-z]\w*?)_mp_(\w+)_|_QM([a-z0-9_]+)P(\w+)")
_OPERATOR = re.compile(r"\boperator\b ?(?:\(\)|[-+*/%^&|~!=<>,\[\]]+|[\w: *&]+)|"
                       r"\(anonymous namespace\)")


def is_outlined(symbol: str) -> bool:
    """Whether it is the body of an OpenMP construct."""
    return bool(_OUTLINED.search(symbol))


def is_cold(symbol: str) -> bool:
    return bool(_COLD.search(symbol))


def source_name(symbol: str, is_fortran: bool, declared: Optional[str] = None) -> str:
    """A C++ name keeps its parameters. `declared` is the name in the debug information."""
    name = _SUFFIXES.sub("", symbol) or symbol
    in_module = _FORTRAN.fullmatch(name)
    if in_module and (is_fortran or not in_module[3]):
        return "::".join(filter(None, in_module.groups()))
    if name in ("MAIN__", "_QQmain"):
        return declared if declared and "MAIN__" not in declared else "MAIN"
    is_bare = is_fortran and re.fullmatch(r"[a-z][a-z0-9_]*_", name)
    return name[:-1] if is_bare or name == f"{declared}_" else name


def without_signature(name: str) -> str:
    """`double ns::f<int>(int) const` is `ns::f<int>`."""
    masked = _OPERATOR.sub(lambda found: "_" * len(found[0]), name)
    depth, start, end = 0, 0, None
    for mark in re.finditer(r"[<({\[]|[>)}\]]| ", masked):
        if depth == 0 and mark[0] == "(":
            end = mark.start()
        elif depth == 0 and mark[0] == " " and end is None and masked[mark.end():][:1] != "<":
            start = mark.end()
        depth += (mark[0] in "<({[") - (mark[0] in ">)}]")
    return name[start:end] or name
