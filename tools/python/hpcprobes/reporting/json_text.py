"""Writing a report as JSON, and reading the JSON lines of the libraries."""

import json
import math
from collections import abc
from typing import Any, Dict, Iterator, List, Tuple

_SCALARS = {str, int, float, bool, type(None)}


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: item if type(item) is int else _finite(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _is_lazy(value: Any) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return isinstance(value, abc.Iterator) or any(map(_is_lazy, items))


def pieces(value: Any, newline: str = "\n") -> Iterator[str]:
    """Indented JSON, with null for NaN and infinities. An iterator stands for a list, of which
    only one item at a time is in memory."""
    if type(value) is dict and value and _SCALARS.issuperset(map(type, value.values())):
        # With `indent`, json does without its encoder in C, and takes several times as long.
        members = json.dumps(_finite(value), separators=(f",{newline}  ", ": "))[1:-1]
        yield f"{{{newline}  {members}{newline}}}"
        return
    if not _is_lazy(value):
        yield json.dumps(_finite(value), indent=2).replace("\n", newline)
        return
    is_object = isinstance(value, dict)
    opening, closing = ("{", "}") if is_object else ("[", "]")
    before = opening
    for item in value:
        yield before + newline + "  " + (f"{json.dumps(item)}: " if is_object else "")
        yield from pieces(value[item] if is_object else item, newline + "  ")
        before = ","
    yield (opening if before == opening else newline) + closing


def _from_latin1(value: Any) -> Any:
    if isinstance(value, list):
        return [_from_latin1(item) for item in value]
    try:
        return value.encode("latin-1").decode() if isinstance(value, str) else value
    except UnicodeError:
        return value


def _repaired(pairs: List[Tuple[str, Any]]) -> Dict[str, Any]:
    return {key: _from_latin1(value) for key, value in pairs}


def read_metadata_line(line: bytes) -> Any:
    """Releases up to 0.2.0 wrote each byte of a UTF-8 name as an escape of its own, and so wrote
    only ASCII. Raises what json.loads does."""
    return json.loads(line, object_pairs_hook=_repaired if line.isascii() else None)
