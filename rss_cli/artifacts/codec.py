"""Frozen dataclasses to strict JSON and back, exactly."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

Record = TypeVar("Record")


def encode(value: Any) -> Any:
    """Plain lists and dicts. JSON lacks "nan", "inf" and "-inf", so they become those words."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, np.generic):
        return encode(value.item())
    if isinstance(value, tuple | list):
        return [encode(item) for item in value]
    fields = value if isinstance(value, dict) else vars(value)
    return {name: encode(item) for name, item in fields.items()}


def decode(kind: type[Record], plain: dict[str, Any], **ready: Any) -> Record:
    """Undo `encode`, taking the fields in `ready` as they are.

    A missing field gets its default. An unknown one raises KeyError.
    """
    readers = _field_readers(kind)  # type: ignore[arg-type]
    return kind(**{name: readers[name](item) for name, item in plain.items()}, **ready)


@cache
def _field_readers(kind: type) -> dict[str, Callable[[Any], Any]]:
    return {name: _reader(hint) for name, hint in get_type_hints(kind).items()}


def _reader(hint: Any) -> Callable[[Any], Any]:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        present, *others = (_reader(part) for part in parts if part is not NoneType)
        if others:  # a finite number or text, which JSON tells apart
            return lambda plain: plain
        return lambda plain: None if plain is None else present(plain)
    if origin is tuple and parts[-1] is Ellipsis:
        item = _reader(parts[0])
        return lambda plain: tuple(map(item, plain))
    if origin is tuple:
        items = [_reader(part) for part in parts]
        return lambda plain: tuple(read(part) for read, part in zip(items, plain, strict=True))
    if origin is dict:
        item = _reader(parts[1])
        return lambda plain: {key: item(value) for key, value in plain.items()}
    if isinstance(hint, type) and is_dataclass(hint):
        return lambda plain: decode(hint, plain)
    if hint is float:
        return lambda plain: float(plain) if isinstance(plain, str) else plain
    return lambda plain: plain
