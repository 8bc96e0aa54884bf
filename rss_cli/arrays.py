"""Array aliases for annotations, and the dates that an array of times spans."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

Floats: TypeAlias = "np.ndarray[Any, np.dtype[np.floating[Any]]]"
Ints: TypeAlias = "np.ndarray[Any, np.dtype[np.int64]]"
Bools: TypeAlias = "np.ndarray[Any, np.dtype[np.bool_]]"


def date_span(clock: Ints | None) -> tuple[str, str] | tuple[None, None]:
    """The first and last of times in microseconds, in ISO 8601: as days if all are midnights."""
    if clock is None:
        return None, None
    ends = np.array([clock.min(), clock.max()]).astype("datetime64[us]")
    first, last = np.datetime_as_string(ends, "s" if (clock % 86_400_000_000).any() else "D")
    return str(first), str(last)
