"""Robust stability selection for time series with outliers. docs/python.md is the guide."""

from typing import TYPE_CHECKING, Any

from rss_cli.errors import DataError, RssError, StrictError, UsageError

if TYPE_CHECKING:
    from rss_cli.api import (
        Fit,
        compare,
        concentrate,
        diagnose_dw,
        diff,
        explain,
        load,
        predict,
        rectify,
        report,
        select,
        simulate,
        stepwise,
    )

__version__ = "0.2.0"
__all__ = [
    "DataError",
    "Fit",
    "RssError",
    "StrictError",
    "UsageError",
    "compare",
    "concentrate",
    "diagnose_dw",
    "diff",
    "explain",
    "load",
    "predict",
    "rectify",
    "report",
    "select",
    "simulate",
    "stepwise",
]


def __getattr__(name: str) -> Any:
    """Load the API on first use, so that the command line starts without NumPy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from rss_cli import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return list({*globals(), *__all__})
