"""LOG.meta: what the records can't hold."""

import json
from pathlib import Path
from typing import Any, Dict, List


def read_companion(log: Path) -> List[Dict[str, Any]]:
    """Its entries in order. Readers can do without it, so what can't be read is left out."""
    try:
        lines = Path(f"{log}.meta").read_bytes().splitlines()
    except OSError:
        return []
    entries = []
    for line in lines:
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(entry, dict) and entry.get("format") == 1:
            entries.append(entry)
    return entries


def any_simulated(entries: List[Dict[str, Any]]) -> bool:
    runs = (entry["nodes"] for entry in entries if isinstance(entry.get("nodes"), list))
    return any(isinstance(node, dict) and node.get("simulated") for run in runs for node in run)
