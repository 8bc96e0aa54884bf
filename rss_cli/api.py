"""The commands as Python functions. Options are keywords, named as in `Settings`."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Literal, ParamSpec, Protocol, TypeAlias, TypeVar, cast

from threadpoolctl import threadpool_limits

from rss_cli import files
from rss_cli.artifacts import artifact
from rss_cli.artifacts.opening import open_input, open_result, resume
from rss_cli.artifacts.outputs import spare_source, staleness
from rss_cli.errors import StrictError, UsageError
from rss_cli.method import pipeline
from rss_cli.method.job import Analysis, Input
from rss_cli.method.results import Diagnosis, Doubt, Result
from rss_cli.settings import (
    PrepareOptions,
    ReadOptions,
    RectifyOptions,
    Settings,
    Stage,
    overlaid,
)
from rss_cli.settings.config import read_config
from rss_cli.settings.declaring import Options
from rss_cli.settings.stepwise import StepwiseOptions

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from rss_cli.changes.results import Diff
    from rss_cli.method.stepwise import Stepwise
    from rss_cli.prediction.explain import Explanation
    from rss_cli.prediction.predictions import Predictions
    from rss_cli.studies.compare import Comparison
    from rss_cli.studies.simulate import Simulation

File: TypeAlias = str | os.PathLike[str]
Table: TypeAlias = "File | pd.DataFrame | pa.Table"
Data: TypeAlias = "Table | Fit"
Keywords = ParamSpec("Keywords")
Found = TypeVar("Found", covariant=True)


class _Function(Protocol[Keywords, Found]):
    def __call__(
        self,
        data: Data,
        target: str | None = None,
        config: File | None = None,
        strict: bool = False,
        *_: Keywords.args,
        **options: Keywords.kwargs,
    ) -> Found: ...


def _takes(
    options: Callable[Keywords, Any],
) -> Callable[[Callable[..., Found]], _Function[Keywords, Found]]:
    """Tell type checkers that a function's keywords are the fields of `options`."""
    return lambda function: cast(Any, function)


@dataclass(frozen=True, kw_only=True, repr=False)
class Fit(Result):
    """A `Result` that still has its data, so that it can be saved or passed to the next stage."""

    _analysis: Analysis = field(compare=False)
    _path: str | None = field(compare=False)

    def save(self, path: File) -> None:
        """Write the artifact that the command of this stage would."""
        files.check_output(os.fspath(path), [self._path] if self._path else [])
        spare_source(os.fspath(path), self._analysis.source, self._path)
        with _one_thread():
            artifact.write(self._analysis, os.fspath(path))

    def __repr__(self) -> str:
        return report(self)


@_takes(PrepareOptions)
def diagnose_dw(data: Data, target: str | None = None, **options: Any) -> Diagnosis:
    """Test the errors for autocorrelation; on rectified data, before and after."""
    given = _given(PrepareOptions, options, target=target)
    strict = given.pop("strict", False)
    with _one_thread():
        found = pipeline.diagnose(_open(data, given))
    _heed(found.result.warnings, strict)
    return found


@_takes(RectifyOptions)
def rectify(data: Data, target: str | None = None, **options: Any) -> Fit:
    """Estimate the errors' autocorrelation robustly and filter it out."""
    return _run("rectify", data, _given(RectifyOptions, options, target=target))


@_takes(RectifyOptions)
def concentrate(data: Data, target: str | None = None, **options: Any) -> Fit:
    """Set aside outlying rows, rectifying first if that has not been done."""
    return _run("concentrate", data, _given(RectifyOptions, options, target=target))


@_takes(Settings)
def select(data: Data, target: str | None = None, **options: Any) -> Fit:
    """Find the columns that drive the response, running whichever stages `data` has not had."""
    return _run("select", data, _given(Settings, options, target=target))


@_takes(StepwiseOptions)
def stepwise(data: Data, target: str | None = None, **options: Any) -> Stepwise:
    """Add or remove one variable at a time. Options left as None suit the shape of the data."""
    from rss_cli.method.stepwise import stepwise

    given, stepping = StepwiseOptions.split(_given(StepwiseOptions, options, target=target))
    strict = given.pop("strict", False)
    with _one_thread():
        found = stepwise(_open(data, given), stepping)
    _heed(found.result.warnings, strict)
    return found


def load(path: File) -> Result:
    """The result saved in an artifact."""
    return open_result(os.fspath(path))


def report(
    result: Result | File | Sequence[Result | File],
    format: Literal["table", "json", "csv", "names", "html", "markdown", "flagged"] = "table",
) -> str:
    """A result, or an artifact's, as text. "flagged" is the CSV of the rows set aside.

    A work folder, or a list of results or artifacts, gives one report for the batch.
    """
    from rss_cli.views.formats import batch_document, document

    if isinstance(result, Result | str | os.PathLike):
        if isinstance(result, Result) or not os.path.isdir(result):
            with _one_thread():
                return document(_result(result), format)
        result = [result]
    from rss_cli.batch.saved import saved_jobs

    names = [each if isinstance(each, Result) else os.fspath(each) for each in result]
    return batch_document(saved_jobs(names), format)


def explain(result: Result | File) -> Explanation:
    """Split each analysed row of a selection into its drivers, trend, cycles and residual."""
    from rss_cli.prediction.explain import explain

    with _one_thread():
        return explain(_result(result))


def predict(
    result: Result | File, data: Table, *, level: float | None = None, **options: Any
) -> Predictions:
    """Predict each row of `data` from a selection, with intervals at `level` (0.95)."""
    from rss_cli.prediction.predictions import predict

    given = _given(ReadOptions, options, level=level)
    level, strict = given.pop("level", 0.95), given.pop("strict", False)
    with _one_thread():
        found = predict(_result(result), _table(data), level, given)
    if not isinstance(result, Result):
        found = replace(found, warnings=staleness(os.fspath(result)) + found.warnings)
    _heed(found.warnings, strict)
    return found


def diff(old: Result | File, new: Result | File) -> Diff:
    """What changed between two results, artifacts or work folders."""
    from rss_cli.changes.jobs import diff

    with _one_thread():
        return diff(*(side if isinstance(side, Result) else os.fspath(side) for side in (old, new)))


def compare(
    data: Data,
    target: str | None = None,
    *,
    runs: int | None = None,
    split: Literal["blocks", "random"] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Comparison:
    """Rank seven methods by their error on rows of `data` that they did not see."""
    from rss_cli.studies.compare import compare

    own = {"runs": runs, "split": split, "jobs": jobs, "scheduler": scheduler}
    given = _given(Settings, options, target=target, **own)
    given.pop("strict", None)  # a comparison has no warnings
    study = {name: given.pop(name) for name in own if name in given}
    with _one_thread():
        return compare(_open(data, given), **study)


def simulate(
    scenarios: str | Sequence[str] = (),
    *,
    runs: int = 500,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Simulation:
    """Run seven methods on simulated data whose true variables are known."""
    from rss_cli.studies.simulate import simulate

    with _one_thread():
        names = [scenarios] if isinstance(scenarios, str) else scenarios
        return simulate(scenarios=names, runs=runs, seed=seed, jobs=jobs, scheduler=scheduler)


def _one_thread() -> AbstractContextManager[Any]:
    """A threaded BLAS sums in an order that depends on the cores. The commands never use one."""
    return threadpool_limits(1, "blas")


def _run(stage: Stage, data: Data, given: dict[str, Any]) -> Fit:
    strict = given.pop("strict", False)
    opened = _open(data, given)
    with _one_thread():
        analysis = pipeline.analyse(opened, stage)
    _heed(analysis.result.warnings, strict)
    return Fit(
        **vars(replace(analysis.result, source=analysis.source)),
        _analysis=analysis,
        _path=opened.path,
    )


def _given(kind: type[Options], options: Mapping[str, Any], **own: Any) -> dict[str, Any]:
    """The keywords that are not None, over those of the `config` file."""
    given = {name: value for name, value in {**options, **own}.items() if value is not None}
    if "config" not in given:
        return given
    names = [*(option.name for option in fields(kind)), *own, "strict"]
    return overlaid(read_config(given.pop("config"), names), given)


def _heed(warnings: Sequence[Doubt], strict: bool) -> None:
    if strict and warnings:
        raise StrictError(" ".join(warning.message for warning in warnings))


def _open(data: Data, given: Mapping[str, Any]) -> Input:
    if isinstance(data, Fit):
        analysis = data._analysis
        return replace(resume(analysis.source, analysis.result, given), path=data._path)
    if isinstance(data, Result):
        raise UsageError("A loaded result has no data to go on from. Pass the artifact's path.")
    return open_input(_table(data), given)


def _table(data: Table) -> Any:
    return os.fspath(data) if isinstance(data, os.PathLike) else data


def _result(result: Result | File) -> Result:
    return result if isinstance(result, Result) else load(result)
