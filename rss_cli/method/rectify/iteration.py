"""The default method's working model, improved in turns until it settles.

Each turn estimates the AR model of the errors, judges the rows, and refits on the filtered ones.
Between turns the shapes of the effects are searched, and a change starts the turns again.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.concentrate import leverage, outliers, states
from rss_cli.method.concentrate.deviations import Deviations
from rss_cli.method.days import Days
from rss_cli.method.design import Design
from rss_cli.method.matrix import Matrix
from rss_cli.method.patterns import basis, detection, recurring, trends
from rss_cli.method.rectify import autoregression, family_choice, panel, working
from rss_cli.method.rectify.working import WorkingFit
from rss_cli.method.results import EPISODE, LEVERAGE, Adjustment
from rss_cli.method.shapes.forms import Shape
from rss_cli.method.shapes.menu import STRAIGHT_SHARE, Menu
from rss_cli.method.shapes.rescue import rescued
from rss_cli.method.shapes.search import Evidence, search
from rss_cli.progress import Progress
from rss_cli.settings import Settings
from rss_cli.stats.series.ar import Whitener
from rss_cli.stats.series.durbin_watson import autocorrelations

MOST_TURNS = 12
# After so many the order, and then the verdicts, are held, so that neither can flip for ever.
ORDER_TURNS, VERDICT_TURNS = 4, 6
TURNS_BEFORE_SEARCH = 2  # enough for the filter to be about right
MOST_SEARCHES = 3  # a shape can hide behind another, and seldom behind two
# On so many rows it can hide only behind shapes that took this share off the errors' scale. Further
# searches cost the most there, and do not improve forecasts of real hourly records.
MANY_ROWS, HIDING = 20_000, 0.15
# Shapes are priced more leniently than any usual --alpha, so that the confirmation, which pays for
# them at the level that is asked for, has the last word.
SEARCH_ALPHA = 0.2
FIRST_LINEARISATIONS = 3  # from a constant mean, the estimates are then within their errors
WORKING_DEPTH = 6  # predecessors that the working fit filters on; deeper ones hardly move it


@dataclass(frozen=True)
class Filtered:
    """Where rectifying ended."""

    design: Design
    fit: WorkingFit
    matrix: Matrix  # as last filtered
    residuals: Floats  # under the whole filter
    usable: Bools
    ar: Floats
    adjustments: tuple[Adjustment, ...]
    distance: Floats | None = None
    state: Ints | None = None
    iterations: int = 1
    converged: bool = True
    straight_share: float = 1.0
    series_scales: tuple[float, ...] = ()
    shared: float = 0.0


def iterated(design: Design, settings: Settings, fit: WorkingFit, progress: Progress) -> Filtered:
    if not fit.fit.exact or settings.family != "auto":
        family = family_choice.chosen(design, fit.terms, settings.family)
        if family != design.family:
            response = family.working(design.dataset.y)[0]
            design = design.with_response(family, response, design.weights)
            fit = working.first_fit(design, tested=False)[0]
    model = _WorkingModel(design, settings, fit, progress)
    menu = Menu.of(design.dataset, settings)
    for _ in range(MOST_SEARCHES if menu else 0):
        model.settle(TURNS_BEFORE_SEARCH)
        if not menu or model.fit.fit.exact or not model.reshape(menu):
            break
    if menu and design.within_days:
        model.settle(TURNS_BEFORE_SEARCH)
        model.rescue(menu)
    model.settle(MOST_TURNS)
    return replace(model.ended(), straight_share=STRAIGHT_SHARE if menu else 1.0)


class _WorkingModel:
    def __init__(
        self, design: Design, settings: Settings, fit: WorkingFit, progress: Progress
    ) -> None:
        self.design, self.settings, self.fit, self.progress = design, settings, fit, progress
        self.turns, self.all_turns, self.settled = 0, 0, False
        self.ar: Floats = np.zeros(0)
        self.estimate: Floats | None = None  # the AR model before its bias is corrected
        self.volatility: Floats | None = None
        self.scales: Floats | None = None  # of each series
        self.state: Ints | None = None
        self.episodes: Ints = np.zeros(0, dtype=np.int64)
        self.columns: Floats = np.zeros((design.n, 0))
        self._find_suspects()
        restart = self._find_states()
        self.trusted = np.ones(design.n, dtype=bool)
        self.trusted[self.suspects.rows] = len(self.suspects.rows) > design.n / 2
        self.kept = self.trusted & ~design.wild
        for _ in range(FIRST_LINEARISATIONS if design.family.linearised else 1):
            if self._reweight(design.unweighted(self.fit.errors)) or restart:
                self._refit(None, afresh=restart)
        self._find_patterns()

    def settle(self, most: int) -> None:
        while not self.settled and self.turns < most:
            self.progress("Rectifying", self.all_turns, 0)
            self.settled = self._turn()

    def reshape(self, menu: Menu) -> bool:
        """Search the shapes, and start again if they changed. Returns whether to search again."""
        fit, masks = self.fit, np.array([self.trusted, self.usable, self.kept])
        masks[:, self.episodes] = True  # a curve shows best in the far-out rows
        evidence = Evidence(fit.terms, self.columns, fit.errors, self.ar, self.volatility, *masks)
        shapes = search(self.design, menu, evidence, SEARCH_ALPHA)
        if [(s.name, s.parts) for s in shapes] == [(s.name, s.parts) for s in self.design.shapes]:
            return False
        # Once the same variables are shaped twice, further searches only trade details.
        news = {s.name for s in shapes} != {s.name for s in self.design.shapes}
        first, scale = not self.design.shapes, self.fit.fit.scale
        self._take(shapes)
        hidden = self.design.n < MANY_ROWS or self.fit.fit.scale < (1 - HIDING) * scale
        if first:  # a missing shape can pass for a pattern; a refined one hardly
            self._find_patterns()
        return news and hidden

    def rescue(self, menu: Menu) -> None:
        """Look at the daily means for what the rows themselves did not show."""
        design, terms = self.design, self.fit.terms
        if not self.fit.fit.exact and (days := Days.of(design, self.usable)):
            level = SEARCH_ALPHA / max(int((~design.forced).sum()), 1)
            if more := rescued(design, menu, days, terms, self.columns, self.trusted, level):
                shapes = {shape.name: shape for shape in (*design.shapes, *more)}
                self._take([shapes[name] for name in design.index if name in shapes])

    def _take(self, shapes: Sequence[Shape]) -> None:
        self.design = self.design.with_shapes(shapes)
        self.kept = self.trusted & ~self.design.wild
        self._refit(self.design.whitener(self.ar, self.usable, WORKING_DEPTH), afresh=True)
        self.turns, self.settled = 0, False

    def ended(self) -> Filtered:
        design, fit = self.design, self.fit
        residuals = fit.fit.residuals
        if len(self.ar) > WORKING_DEPTH:
            residuals = design.whitener(self.ar, self.usable).apply(fit.errors)
        self._update_suspects()
        adjustments = self.adjustments
        if self.settings.adjust_words == {"auto"}:
            adjustments = trends.tested(design, adjustments, fit.terms, fit.estimates, self.kept)
        shared = 0.0
        if design.ordered and design.groups > 1 and panel.alike(self.scales):
            shared = panel.shared_variance(self.matrix, design.date, self.kept)
        return Filtered(
            design, fit, self.matrix, residuals, self.usable, self.ar, adjustments,
            self.distance, self.state, self.all_turns, self.settled,
            series_scales=() if self.scales is None else tuple(self.scales.tolist()),
            shared=shared,
        )  # fmt: skip

    def _turn(self) -> bool:
        """Returns whether the estimates have settled."""
        last_ar = self.ar
        self.turns, self.all_turns = self.turns + 1, self.all_turns + 1
        self._update_suspects()
        self._estimate_ar()
        if self.turns <= ORDER_TURNS and (self.design.groups > 1 or self.design.family.linearised):
            errors = self.design.unweighted(self.fit.errors)
            self._reweight(self.design.whitener(self.ar, self.usable, 2).apply(errors))
        design, previous, filter_ = self.design, self.fit, self._judge()
        self._refit(filter_)
        moved = filter_.apply(self.fit.errors - previous.errors)[self.kept].std()
        drift = np.abs(np.polysub(self.ar[::-1], last_ar[::-1])).max(initial=0)
        # A quarter of a standard error, but no finer than matters.
        tolerance = max(0.25 / np.sqrt(design.n), 0.004)
        return bool(moved / self.fit.fit.scale < 5 * tolerance and drift < 2 * tolerance)

    def _find_suspects(self) -> None:
        own = self.design.own_terms(self.fit.terms)
        deviations = Deviations(self.design.straight, own, self.state)
        self.distance = leverage.distances(deviations)
        self.suspects = leverage.suspects(deviations, self.distance)

    def _update_suspects(self) -> None:
        """In wide data the working model's variables change."""
        if not np.array_equal(self.design.own_terms(self.fit.terms), self.suspects.terms):
            self._find_suspects()

    def _find_states(self) -> bool:
        design, terms = self.design, self.fit.terms
        distant = np.zeros(design.n, dtype=bool)
        distant[self.suspects.rows] = True
        ar = 0.0
        if design.ordered and distant.any():
            ar = autocorrelations(np.sign(self.fit.errors), design.time, 1)[0]
        self.state = states.found(design, terms, distant, np.sin(np.pi / 2 * ar))
        if self.state is not None:
            self._find_suspects()
        return self.state is not None

    def _find_patterns(self) -> None:
        design, words = self.design, self.settings.adjust_words
        strays = recurring.strays(design, self.fit.errors)
        self.adjustments: tuple[Adjustment, ...] = ()
        if words != {"auto"}:
            self.adjustments = detection.requested(design, words)
        elif design.ordered and not self.fit.fit.exact:
            errors = self.fit.errors
            if self.columns.shape[1]:  # the patterns found so far are to be found again
                errors = design.errors(design.combine(self.fit.terms, self.fit.estimates))
            self.adjustments = detection.detected(design, errors, self.fit.terms, ~strays)
        had, self.columns = self.columns.shape[1], basis.fitted_columns(design, self.adjustments)
        if had or self.adjustments or not self.trusted.all():
            self.kept = ~outliers.first_holes(strays, self.suspects)
            self.fit = replace(self.fit, adjustment_estimates=np.zeros(0))
            self._refit(None)
        self.usable = ~outliers.first_holes(outliers.gross(design, self.fit.errors), self.suspects)

    def _reweight(self, shocks: Floats) -> bool:
        """Renew the working response and the precisions. Returns whether there are any to renew.

        `shocks` are the errors before weighting, filtered if that is possible yet.
        """
        design, data, had = self.design, self.design.dataset, self.scales is not None
        errors = design.unweighted(self.fit.errors) * design.y_spread
        fitted = design.response - errors
        response, weights = design.family.working(data.y, fitted)
        if data.weights is not None:
            weights, shocks = (
                data.weights * (1 if weights is None else weights),
                shocks * data.weights**0.5,
            )
        if not design.family.linearised:
            self.scales = panel.series_scales(shocks, data.group, self.trusted & ~design.wild)
            if self.scales is None and not had:
                return False
        if self.scales is not None:
            weights = (1 if weights is None else weights) / np.square(self.scales)[data.group]
        self.design = new = design.with_response(design.family, response, weights)
        ratio, fit = design.y_spread / new.y_spread, self.fit
        estimates, adjusted = fit.estimates * ratio, fit.adjustment_estimates * ratio
        errors = new.errors(fitted / new.y_spread)
        self.fit = replace(fit, estimates=estimates, adjustment_estimates=adjusted, errors=errors)
        return True

    def _estimate_ar(self) -> None:
        self.ar, order = np.zeros(0), self.settings.ar_order
        if self.design.ordered and not self.fit.fit.exact:
            if order is None and self.turns > ORDER_TURNS and self.estimate is not None:
                order = len(self.estimate)
            width = len(self.fit.terms) + self.columns.shape[1]
            self.estimate = autoregression.estimated(
                self.design, self.fit.errors, self.usable, order, self.estimate, width
            )
            self.ar = autoregression.unbiased(self.design, self.estimate, self.adjustments)
            if self.settings.ar_order != 0:
                self.ar = autoregression.restricted(
                    self.design, self.ar, self.fit.terms, self.columns, self.usable, self.kept
                )

    def _judge(self) -> Whitener:
        if self.turns > VERDICT_TURNS:
            return self.design.whitener(self.ar, self.usable, WORKING_DEPTH)
        fit = self.fit
        judged = outliers.judge(
            self.design, fit.errors, list(self.ar), self.suspects, fit.terms, fit.estimates,
            retrial=False, depth=WORKING_DEPTH,
        )  # fmt: skip
        self.usable, self.volatility = outliers.predecessors(judged.verdict), judged.volatility
        self.kept, self.trusted = judged.verdict <= EPISODE, judged.verdict != LEVERAGE
        self.episodes = judged.episodes
        return judged.whitener

    def _refit(self, filter_: Whitener | None, afresh: bool = False) -> None:
        self.matrix = Matrix(np.zeros((0, 0)))  # free the last one before the next is built
        previous, transform = None if afresh else self.fit, self.design.transform(filter_)
        self.fit, self.matrix = working.refit(
            self.design, previous, self.columns, transform, self.kept, self.trusted
        )
