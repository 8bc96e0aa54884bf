"""The settings as keyword arguments of the Python API, step by step, for type checkers."""

from collections.abc import Sequence
from datetime import date
from typing import TypedDict

from rss_cli.settings import Criterion, Family, Method, Missing, Search

Columns = str | Sequence[str]


class PrepareOptions(TypedDict, total=False):
    sep: str
    decimal: str
    encoding: str
    skip_rows: int
    na: str | Sequence[str]
    missing_codes: bool
    date_format: str
    sheet: str

    predictors: Columns
    exclude: Columns
    force: Columns
    categorical: Columns
    circular: Columns
    log: Columns
    lags: Columns
    diff: Columns
    growth: Columns
    pivot: Columns
    horizon: int
    weights: str
    time: Columns
    group: Columns
    start: str | date
    end: str | date
    resample: str
    coverage: float
    sum: Columns
    missing: Missing


class FilterOptions(PrepareOptions, total=False):
    ar_order: int
    adjust: str | Sequence[str]
    shapes: str | Sequence[str]
    max_lag: int
    family: Family
    seed: int


class RectifyOptions(FilterOptions, total=False):
    method: Method


class CompareOptions(FilterOptions, total=False):
    search: Search
    splits: int
    threshold: float
    expected_false: float
    alpha: float
    max_size: int


class SelectOptions(RectifyOptions, CompareOptions, total=False):
    criterion: Criterion
    top: int
