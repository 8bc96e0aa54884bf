"""`rss compare` and `rss simulate` as tables, JSON and CSV."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from rss_cli.studies.contest import Standing
from rss_cli.studies.scenarios import SCENARIOS, TEST_ROWS, TRAINING_ROWS
from rss_cli.studies.simulate import Simulation
from rss_cli.views import records, terminal
from rss_cli.views.terminal import FAINT, GOOD, Block, text
from rss_cli.views.text import by_label, count, number
from rss_cli.wording import in_words

if TYPE_CHECKING:
    from rss_cli.studies.compare import Comparison

_VARIABLES_SHOWN = 25
_SPLITS = {"blocks": "in blocks of time", "random": "by random rows"}
_FIGURES = ("rank", "runs", "failures", "median_error", "rmse", "mean_size")


def comparison_blocks(found: Comparison) -> Iterator[Block]:
    yield terminal.headline(found.layout)
    yield terminal.facts(
        [
            ("Time", found.layout.time.description),
            ("Rows", f"{found.rows_read:,} read, {found.rows_used:,} complete"),
            ("Runs", f"{found.runs:,}, each split 70/30 {_SPLITS[found.split]}"),
        ]
    )
    rows = [
        (
            str(each.rank or "-"),
            text(each.method, f"bold {GOOD}" if each.rank == 1 else ""),
            number(each.median_error),
            number(each.rmse),
            number(each.mean_size, 3),
            str(each.failures),
        )
        for each in sorted(found.methods, key=lambda each: each.rank or len(found.methods) + 1)
    ]
    headers = ("Rank", "Method", "Median error", "RMSE", "Variables", "Failed runs")
    yield from ("", terminal.table(headers, rows, "rlrrrr"))
    yield text(
        f"Errors are in units of {found.layout.response.terms[0]}, on untrimmed test rows, "
        "averaged over the runs. The rank is by median absolute error.",
        FAINT,
    )

    names = list(found.methods[0].frequencies)
    shown = names
    if len(names) > _VARIABLES_SHOWN:
        working = [each.frequencies for each in found.methods if each.runs]
        ranked = sorted(names, key=lambda name: -max(shares[name] for shares in working))
        shown = ranked[:_VARIABLES_SHOWN]
    shares = [(name, *(_percent(m.frequencies[name]) for m in found.methods)) for name in shown]
    # Two header lines keep seven methods within 80 columns.
    families, _, criteria = zip(*(m.method.partition("-") for m in found.methods), strict=True)
    second = [text(word, "bold") for word in ("", *criteria)]
    yield from ("", text("Percent of runs that selected each variable", "bold"))
    yield terminal.table(("Variable", *families), [second, *shares], "l" + "r" * len(families))
    if hidden := len(names) - len(shown):
        yield text(f"{hidden:,} more, none chosen more often; --format csv lists them all.", FAINT)


def simulation_blocks(found: Simulation) -> Iterator[Block]:
    sizes = f"{TRAINING_ROWS} training rows and {TEST_ROWS} uncontaminated test rows"
    yield terminal.facts(
        [
            ("Simulated", f"{count(found.runs, 'data set')} a scenario, each of {sizes}"),
            ("Truth", f"{in_words(found.truth)}; its own RMSE is {found.true_model_rmse:.3f}"),
        ]
    )
    for scenario, methods in found.tables.items():
        names = list(methods[0].frequencies)
        headers = ["Method", *(name + "*" * (name in found.truth) for name in names)]
        rows = [
            (m.method, *map(_percent, (*m.frequencies.values(), m.exact)), number(m.rmse))
            for m in methods
        ]
        yield from ("", text(f"{scenario}: {SCENARIOS[scenario]}", "bold"))
        yield terminal.table([*headers, "Exact", "RMSE"], rows, "l" + "r" * (len(names) + 2))
    legend = "Percent of runs that selected each variable (* true), and exactly the true ones."
    yield from ("", text(legend, FAINT))


def comparison_json(found: Comparison) -> str:
    return records.json_line(
        {
            **records.envelope(found),
            "runs": found.runs,
            "split": found.split,
            "seed": found.seed,
            "methods": [
                {key: getattr(each, key) for key in ("method", *_FIGURES, "frequencies")}
                for each in found.methods
            ],
        }
    )


def simulation_json(found: Simulation) -> str:
    figures = {key: getattr(found, key) for key in ("runs", "seed", "truth", "true_model_rmse")}
    scenarios = [
        {"scenario": name, "methods": [vars(each) for each in methods]}
        for name, methods in found.tables.items()
    ]
    head = {"schema_version": records.SCHEMA_VERSION, "error": None, "notes": found.notes}
    return records.json_line({**head, **figures, "scenarios": scenarios})


def comparison_csv(found: Comparison) -> str:
    header = ("input", "by", "target", "method", *_FIGURES, "name", "frequency")
    job = (found.input, by_label(found.by), found.target)
    return records.csv_lines([header, *_tidy(job, found.methods, _FIGURES)])


def simulation_csv(found: Simulation) -> str:
    figures = (*_FIGURES, "exact")
    rows = [row for name, table in found.tables.items() for row in _tidy([name], table, figures)]
    return records.csv_lines([("scenario", "method", *figures, "name", "frequency"), *rows])


def _tidy(
    lead: Sequence[str], methods: Sequence[Standing], figures: Sequence[str]
) -> Iterator[tuple[Any, ...]]:
    """One row per method and variable."""
    for each in methods:
        for name, share in each.frequencies.items():
            yield *lead, each.method, *(getattr(each, key) for key in figures), name, share


def _percent(share: float | None) -> str:
    return "-" if share is None or share != share else f"{100 * share:.0f}"
