"""Which family suits the response."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.errors import DataError
from rss_cli.method.concentrate.deviations import Deviations
from rss_cli.method.design import Design
from rss_cli.method.family import Family
from rss_cli.method.patterns import basis, detection
from rss_cli.method.rectify import panel
from rss_cli.stats.linear.levels import remove_levels
from rss_cli.stats.robust.location import mad
from rss_cli.stats.robust.mm import fit_monotone
from rss_cli.stats.rows import scattered

IDLE_SHARE = 1 / 3  # with more of the rows on one value, an S-estimate can collapse onto it
STANDBY = 0.02  # of a high reading: below it a meter is idle, if few readings lie just above
WILD = 8.0  # times the upper quartile of the other responses' distances from the idle value
SMALL_COUNT = 10  # with a larger median, the logarithm of a count is close enough to normal
FEW_NEGATIVES = 0.02  # of the rows: noise about a detection limit, which is read as zero
LEAST_RATIO = 2.0  # of the highest tenth to the lowest: over less, a logarithm is nearly straight
# Shares of the median. A small offset keeps readings near zero from passing for outliers.
OFFSETS = (0.0, 0.05, 0.2)
# What a less simple family must gain in log likelihood: in all, and for each row. Under the
# second, the two give nearly the same predictions, and plain units are easier to read.
LEAST_GAIN, LEAST_GAIN_A_ROW = 6.0, 0.015
# A family whose means miss the response by more than the best one's, by so many standard errors,
# is not considered, however well it describes the errors.
CLEAR = 3.0
SAMPLE_ROWS = 4000
FAR = 6.0  # robust deviations: rows with such a cell or residual have no say


def plain(y: Floats) -> Family:
    """The normal family, and whether the response is too often idle for a robust fit."""
    sample = y[scattered(len(y), SAMPLE_ROWS)]
    values, counts = np.unique(sample, return_counts=True)
    if counts.max() > IDLE_SHARE * len(sample):
        return _idle_at(Family(), y, float(values[counts.argmax()]), 0.0)
    near = STANDBY * float(np.quantile(sample, 0.9))
    idle, above = np.mean(np.abs(sample) < near), np.mean(np.abs(sample) < 5 * near)
    active = sample[sample > near]
    if idle > IDLE_SHARE and above < 1.2 * idle and mad(active - np.median(active)) > near:
        return _idle_at(Family(), y, 0.0, near)
    return Family()


def chosen(design: Design, terms: Ints, wanted: str) -> Family:
    """`wanted` is --family. `terms` are those of a first fit."""
    y, response, normal = design.dataset.y, design.dataset.layout.response, design.family
    if wanted == "normal" or (wanted == "auto" and response.log_offset is not None):
        return normal
    if np.isin(y, (0, 1)).all() and wanted != "log":
        return Family("binary", linearised=True, idle=0.0)
    if wanted == "binary":
        raise DataError(f"--family binary needs yes and no, or 0 and 1, in '{response.name}'.")
    if np.mean(y < 0) > FEW_NEGATIVES or y.max() <= 0:
        if wanted == "log":
            raise DataError(
                f"--family log needs a response of zero or more, but '{response.name}' is "
                f"negative in {np.sum(y < 0):,} rows."
            )
        return normal
    if _small_counts(y) or (wanted == "log" and not normal.robust):
        return _idle_at(Family("log", linearised=True), y, 0.0, 0.0)
    low, middle, high = np.quantile(y, [0.1, 0.5, 0.9])
    if wanted == "auto" and not (normal.robust and high >= LEAST_RATIO * low):
        return normal
    logs = [Family("log", offset=float(share * middle)) for share in OFFSETS]
    offered = [normal] * (wanted == "auto") + [each for each in logs if y.min() > 0 or each.offset]
    return _likeliest(design, terms, offered)


def _idle_at(family: Family, y: Floats, idle: float, near: float) -> Family:
    distances = np.abs(y - idle)
    active = distances[distances > near]
    return replace(family, idle=idle, wild=WILD * float(np.quantile(active, 0.75)))


def _small_counts(y: Floats) -> bool:
    """Whole numbers that vary at least as Poisson counts nearly do. Ratings vary less."""
    if (y != np.rint(y)).any() or y.min() != 0 or np.median(y[y > 0]) > SMALL_COUNT:
        return False
    return bool(y.var() > 0.8 * y.mean())


def _likeliest(design: Design, terms: Ints, offered: list[Family]) -> Family:
    """The first family that no later one clearly beats.

    Each is fitted with bent effects and a spread that follows its series and mean, so that
    the logarithm wins only where effects multiply or errors lean.
    """
    data, rows = design.dataset, np.arange(design.n)[scattered(design.n, SAMPLE_ROWS)]
    x, continuous = design.x(terms, rows), design.continuous(terms)
    near = (np.abs(Deviations(design, terms)(np.flatnonzero(continuous), rows)) < FAR).all(axis=1)
    rows, x = (rows[near], x[near]) if near.mean() > 0.5 else (rows, x)
    if len(rows) > 20 * len(terms):
        x = np.hstack([x, np.abs(x[:, continuous])])
    patterns = detection.affordable(detection.possible(design), len(rows) // 10)
    clock = None if data.clock is None else data.clock[rows]
    calendar = basis.columns(patterns if design.ordered else (), data.tick[rows], clock)
    y, group = data.y[rows], np.unique(data.group[rows], return_inverse=True)[1]
    fits = [_fitted(family, y, np.hstack([x, calendar]), group) for family in offered]
    densities, means = (np.array(each) for each in zip(*fits, strict=True))
    ordinary = np.isfinite(densities).all(axis=0)
    squares = np.square((y - means) / y.max())[:, np.isfinite(densities).any(axis=0)]
    excess = squares - squares[squares.sum(axis=1).argmin()]
    worse = excess.sum(axis=1) > CLEAR * np.linalg.norm(excess, axis=1)
    totals = np.where(worse, -np.inf, densities[:, ordinary].sum(axis=1))
    best, margin = 0, max(LEAST_GAIN, LEAST_GAIN_A_ROW * len(rows))
    for index, total in enumerate(totals):
        best = index if total > totals[best] + margin else best
    if best and offered[0].name == "normal" and not worse[0]:
        # Errors that multiply are not enough, if the predictors act far more clearly by adding.
        without = np.array([_fitted(offered[k], y, calendar, group)[0] for k in (0, best)])
        ordinary &= np.isfinite(without).all(axis=0)
        adding, multiplying = (densities[[0, best]][:, ordinary] - without[:, ordinary]).sum(axis=1)
        best *= bool(adding < 2 * max(multiplying, margin + x.shape[1]))
    return offered[best]


def _fitted(family: Family, y: Floats, x: Floats, group: Ints) -> tuple[Floats, Floats]:
    """Under a robust fit, each row's log likelihood (minus infinity for an outlier) and mean."""
    response, level, every = family.link(y), np.ones(len(y)), np.ones(len(y), dtype=bool)
    spread = mad(response - np.median(response)) or 1.0
    z = np.column_stack([level, x, response / spread])
    remove_levels(z[:, 1:], level, group)
    residuals = fit_monotone(z, every).residuals
    scales: Floats = level
    if (series := panel.series_scales(residuals, group, every)) is not None:
        # Unweighted, the largest series would decide the fit of the smallest.
        residuals = fit_monotone(z / series[group, None], every).residuals * series[group]
        refined = panel.series_scales(residuals, group, every)
        scales = (series if refined is None else refined)[group]
    scales = scales * _scales((z[:, -1] - residuals) / scales, residuals / scales) + 1e-9
    sizes = np.abs(residuals / scales)
    # Student's t with 5 degrees of freedom: the tails of real errors.
    densities = -3 * np.log1p(np.square(sizes) / 4) - np.log(scales * spread)
    near, fitted = sizes < FAR, response - residuals * spread
    if family.name == "log":
        densities -= response
        fitted += np.log(np.exp(response[near]).sum() / np.exp(fitted[near]).sum())
    else:
        fitted += (response - fitted)[near].mean()
    return np.where(near, densities, -np.inf), family.mean(fitted)


def _scales(fitted: Floats, residuals: Floats) -> Floats:
    """The spread of the residuals as it changes with the fitted value."""
    bins = np.array_split(np.argsort(fitted), int(np.clip(len(fitted) // 40, 1, 5)))
    middles = [np.median(fitted[rows]) for rows in bins]
    return np.interp(fitted, middles, [mad(residuals[rows]) for rows in bins])
