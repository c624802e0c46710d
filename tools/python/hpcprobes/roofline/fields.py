"""Checked access to the JSON that the library writes."""

from typing import Any, Dict, List, Optional, Type, TypeVar

_Value = TypeVar("_Value")

Object = Dict[str, Any]
# What goes wrong in reading damaged JSON.
DAMAGE = (ValueError, RecursionError)


def optional(entry: Object, key: str, kind: Type[_Value]) -> Optional[_Value]:
    """None if it is null or left out. Raises ValueError if it is of another kind."""
    value = entry.get(key)
    if value is None or (type(value) is kind and (kind is not int or 0 <= entry[key] < 2**64)):
        return value
    raise ValueError(f'"{key}" has a value that it can\'t have')


def required(entry: Object, key: str, kind: Type[_Value]) -> _Value:
    value = optional(entry, key, kind)
    if value is None:
        raise ValueError(f'"{key}" is missing')
    return value


def listed(entry: Object, key: str, kind: Type[_Value]) -> List[_Value]:
    items = optional(entry, key, list) or []
    if any(type(item) is not kind for item in items):
        raise ValueError(f'"{key}" has an item that it can\'t have')
    return items


def counts(entry: Object, key: str) -> Dict[str, int]:
    """The whole numbers in an object. Other members may be a later release's."""
    members = optional(entry, key, dict) or {}
    return {name: required(members, name, int) for name in members if type(members[name]) is int}


def check_kind(entry: Any, kind: str, newest_format: int) -> None:
    if not isinstance(entry, dict) or entry.get("kind") != kind:
        raise ValueError("it is not one of libroofline's")
    if required(entry, "format", int) > newest_format:
        raise ValueError(f"it has format {entry['format']}, which needs a later hpcprobes")


def cache_sizes(entry: Object) -> Optional[List[int]]:
    """Those of the cache model, or None if traffic wasn't simulated."""
    model = optional(entry, "traffic", dict)
    return None if model is None else [required(cache, "bytes", int)
                                       for cache in listed(model, "caches", dict)]
