"""`rss simulate`."""

from typing import Annotated

from rss_cli.commands.options import OUTPUT, FormatWithoutNames, Jobs, Quiet, Scheduler, option
from rss_cli.commands.streams import Streams
from rss_cli.errors import UsageError


def simulate(
    scenario: Annotated[
        list[str] | None,
        option("NAME", "clean, leverage or slash; repeat for several. Default: all.", "Study"),
    ] = None,
    runs: Annotated[int, option("N", "Data sets in each scenario.", "Study")] = 500,
    seed: Annotated[int, option("N", "Seed of the random draws.", "Study", min=0)] = 0,
    write: Annotated[
        str | None,
        option("FILE", "Only write one data set, as CSV or .parquet; - is stdout.", OUTPUT),
    ] = None,
    format: FormatWithoutNames = "table",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
) -> None:
    """Run the paper's simulation: seven methods on data whose true variables are known.

    The scenarios are clean data, leverage points with vertical outliers, and slash-distributed
    shocks. All have autocorrelated errors.

    Examples:
        rss simulate --runs 100
        rss simulate --scenario leverage --write leverage.csv
    """
    from rss_cli import files
    from rss_cli.studies import scenarios
    from rss_cli.studies.simulate import simulate
    from rss_cli.views import studies, tables
    from rss_cli.wording import in_words

    with Streams(quiet, format) as streams:
        if write is not None:
            name, *others = scenarios.resolve(scenario or ["clean"])
            if others:
                raise UsageError("--write takes one --scenario.")
            with files.atomic(write) as file:
                writer = tables.parquet if write.lower().endswith(".parquet") else tables.csv
                writer(scenarios.draw(name, seed).table(), file)
            streams.notes([f"Simulated data ({name}): y depends on {in_words(scenarios.TRUTH)}."])
            return
        found = simulate(
            scenarios=scenario or (),
            runs=runs,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            progress=streams.progress,
        )
        streams.notes(found.notes)
        if format == "table":
            streams.show(studies.simulation_blocks(found))
        else:
            writers = {"json": studies.simulation_json, "csv": studies.simulation_csv}
            streams.write(writers[format](found))
