"""Headers of earlier artifact formats, brought up to the current one."""

from __future__ import annotations

from typing import Any


def migrated(header: dict[str, Any]) -> dict[str, Any]:
    """Fields that a format lacks are not added here: their defaults mean what it did."""
    result = header["result"]
    if header["format_version"] < 2:
        # Format 1 had only straight effects, and knew a pattern by its displayed name.
        result["settings"] |= {"shapes": ["none"], "family": "normal"}
        for pattern in (result["rectification"] or {}).get("adjustments", ()):
            name = pattern.pop("name")
            pattern["kind"] = "cycle" if name.startswith("cycle") else name.removeprefix("level ")
    return header
