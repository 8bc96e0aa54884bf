"""Which shape each variable takes: the simplest that pays for itself, given all the others."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from rss_cli import threads
from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.concentrate.cutoffs import CUTOFF
from rss_cli.method.design import Design
from rss_cli.method.matrix import Matrix, RowTransform
from rss_cli.method.shapes import curves, screen
from rss_cli.method.shapes.columns import Straight, TrialBuilder, term_names
from rss_cli.method.shapes.forms import STRAIGHT, Part, Profile, Shape
from rss_cli.method.shapes.history import Grid
from rss_cli.method.shapes.menu import (
    MOST_TERMS,
    STRAIGHT_SHARE,
    WORTHWHILE,
    Menu,
    Option,
    follows_calendar,
    shape_of,
)
from rss_cli.stats.linear import gram
from rss_cli.stats.linear.clusters import inflation
from rss_cli.stats.robust.bounded import pseudo_residuals
from rss_cli.stats.rows import chunks, scattered, stretches
from rss_cli.stats.search.bundles import best_bundles
from rss_cli.stats.series.ar import whitener

MOST_ROWS = 30_000  # a shape that so many rows cannot show hardly changes an answer
MOST_SEARCHED = 12  # variables in one round, beside those that have a shape already
# On so few rows the screen can miss a weak effect, and the search takes only milliseconds. So it
# gets the best few variables whatever their scores.
FEW_ROWS, UNSCREENED = 2000, 5
MOST_PARTNERS, PARTNER_SCORE = 5, 3.0
LAGS_TRIED = 3
LONG = 1_000_000  # cells in the columns of all the options
MOST_OPTIONS = 4  # in one shape
# A rejected row counts as an error of so many scales. It must count: many of them on one side, as
# in a heat wave, are how a missing shape shows.
REJECTED = 1.5


class Evidence(NamedTuple):
    """The working model as it stands. Arrays are by row, in standard units."""

    terms: Ints
    adjustments: Floats
    errors: Floats
    ar: Floats
    scales: Floats | None
    trusted: Bools  # the predictors are sound
    usable: Bools  # later rows may be filtered on it
    kept: Bools


def search(design: Design, menu: Menu, evidence: Evidence, alpha: float) -> tuple[Shape, ...]:
    """The shapes of the variables that are not best left straight."""
    found = _Search(design, menu, evidence)
    options = found.options()
    return found.choose(options, alpha / max(int((~design.forced).sum()), 1)) if options else ()


class _Search:
    def __init__(self, design: Design, menu: Menu, evidence: Evidence) -> None:
        self.design, self.menu, self.evidence = design, menu, evidence
        self.variables = design.straight.dataset.layout.variables
        self.widths = np.bincount(design.straight.dataset.owner, minlength=len(self.variables))
        self.rows = rows = stretches(design.n, MOST_ROWS, length=6000)
        self.straight = Straight.of(design.straight.dataset, rows)
        tick, group = self.straight.tick, self.straight.group
        weights, scales = (
            None if v is None else v[rows] for v in (design.root_weights, evidence.scales)
        )
        filter_ = whitener(list(evidence.ar), tick, group, evidence.usable[rows])
        self.transform = RowTransform(weights, filter_, scales)
        self.fitted = np.flatnonzero(evidence.trusted[rows])
        self.profiles = {design.index[shape.name]: shape.profile for shape in design.shapes}
        self.matrix = self._transformed(design.matrix(evidence.terms, evidence.adjustments, rows))
        self._tame_response()

    def _transformed(self, matrix: Matrix) -> Matrix:
        matrix = self.transform.apply(matrix, self.fitted)
        matrix.remove_levels(self.straight.group[self.fitted])
        return matrix

    def _tame_response(self) -> None:
        """Bound the influence of large errors, and refit by least squares."""
        kept = self.evidence.kept[self.rows][self.fitted]
        errors = self.transform.series(self.evidence.errors[self.rows])[self.fitted]
        errors -= np.median(errors[kept])
        scale = self.design.family.scale(errors[kept])
        tamed = errors.copy()
        if self.design.family.robust:
            tamed[kept] = pseudo_residuals(errors[kept])
            spared = kept & (np.abs(errors) > CUTOFF * scale)  # as the model falls short there
            tamed[spared] = np.sign(errors[spared]) * CUTOFF * scale
        tamed[~kept] = np.clip(errors[~kept], -REJECTED * scale, REJECTED * scale)
        matrix = self.matrix
        matrix.response[:] += tamed - errors
        matrix.remove_levels(self.straight.group[self.fitted])
        products = matrix.z[:, 1:].T @ matrix.z[:, 1:]
        self.inverse = np.linalg.inv(gram.steadied(products[:-1, :-1]))
        self.slopes = self.inverse @ products[:-1, -1]
        self.residuals = matrix.response - matrix.regressors @ self.slopes

    def options(self) -> dict[int, list[Option]]:
        """For the variables that the screen passes, and those that have a shape."""
        straight, menu = self.design.straight, self.menu
        partners = self._partners()
        fit = screen.Fitted(
            self.fitted, self.matrix.adjustments, self.matrix.response, self.residuals
        )
        narrow = np.flatnonzero(self.widths <= MOST_TERMS)
        terms = straight.terms_of(self.widths <= MOST_TERMS)
        if not len(terms):
            return {}
        x = straight.x(terms, self.rows)
        x[~self.evidence.trusted[self.rows]] = 0
        multipliers = [x[:, straight.dataset.owner[terms] == v][:, 0] for v in partners]
        multipliers = [np.clip(each, -screen.CLIP, screen.CLIP) for each in multipliers]
        multipliers += screen.daily_waves(menu, self.straight.clock)
        grid = Grid(self.straight.tick, self.straight.group, menu.max_lag)
        scores = screen.scores(
            menu, x, fit, self.transform, grid, np.reshape(multipliers, (-1, len(x)))
        )
        starts, strength = (
            np.searchsorted(straight.dataset.owner[terms], narrow),
            np.zeros(len(self.widths)),
        )
        strength[narrow] = np.maximum.reduceat(scores.strength, starts)
        flags = []
        if self.straight.clock is not None and len(narrow) <= screen.MOST_APART:
            whole = straight.dataset
            flags = [
                v
                for v in narrow.tolist()
                if follows_calendar(
                    straight, whole.x[:, self.straight.columns(self.variables[v].name)]
                )
            ]
        if menu.daily_details:  # the screen cannot see what rests on a few holidays
            strength[flags] += 1
        ranked = np.argsort(-strength)[: min(MOST_SEARCHED, len(narrow))].tolist()
        free = UNSCREENED * (len(x) <= FEW_ROWS)
        passed = [v for k, v in enumerate(ranked) if strength[v] > 1 or k < free]
        by_lag = np.maximum.reduceat(scores.by_lag, starts, axis=1)
        held = {self.design.index[shape.name]: shape for shape in self.design.shapes}
        # Where the user offers lags of a column, those are the ones to choose from.
        sources = [variable.source for variable in self.variables]
        found = {}
        for v in sorted({*passed, *held}):
            used = [
                p.memory.delay
                for p in (held[v].parts if v in held else ())
                if p.memory.kind != "window"
            ]
            best = (1 + np.argsort(-by_lag[:, np.searchsorted(narrow, v)])[:LAGS_TRIED]).tolist()
            lags = list(dict.fromkeys(filter(None, [*used[::-1], *best])))
            others = {self.variables[k].name: self._profile(k).usual[0] for k in partners if k != v}
            remembers = menu.max_lag and sources.count(sources[v]) == 1 and v not in flags
            found[v] = list(menu.options(self._profile(v), lags if remembers else None, others))
        return found

    def _partners(self) -> list[int]:
        """The variables of one term that clearly have an effect of their own."""
        if not self.menu.products:
            return []
        terms, extra = self.evidence.terms, self.matrix.first - 1
        variance = self.residuals @ self.residuals / len(self.residuals) + 1e-300
        squares = (np.square(self.slopes) / self.inverse.diagonal())[extra:] / variance
        best = np.zeros(len(self.variables))
        own = [self.design.parts[term].partner is None for term in terms.tolist()]
        np.maximum.at(best, self.design.dataset.owner[terms], squares * own)
        best *= self.widths == 1
        return [v for v in np.argsort(-best)[:MOST_PARTNERS].tolist() if best[v] > PARTNER_SCORE**2]

    def _profile(self, v: int) -> Profile:
        if v not in self.profiles:
            straight = self.design.straight
            own = self.straight.columns(self.variables[v].name)
            continuous = bool(straight.continuous(straight.terms[own]).all())
            x = straight.dataset.x[:, own]
            self.profiles[v] = curves.profile(x, straight.time, self.evidence.trusted, continuous)
        return self.profiles[v]

    def _plain(self, v: int) -> Profile:
        """All that a straight part needs, and quicker to learn."""
        x = self.straight.x[:, self.straight.columns(self.variables[v].name)]
        return Profile(tuple(np.median(x[scattered(len(x), 100)], axis=0).tolist()), 0)

    def choose(self, menus: dict[int, list[Option]], level: float) -> tuple[Shape, ...]:
        """Stepwise search over all the options, each priced by its share of the error level."""
        working = np.unique(self.design.dataset.owner[self.evidence.terms]).tolist()
        narrow = [v for v in sorted({*working, *menus}) if self.widths[v] <= MOST_TERMS]
        offered = [
            (v, option)
            for v in narrow
            for option in (Option((STRAIGHT,), STRAIGHT_SHARE), *menus.get(v, ()))
        ]
        z, places = self._dictionary(offered)
        bundles = [np.concatenate([places[v, part] for part in o.parts]) for v, o in offered]
        sizes = np.array([len(bundle) for bundle in bundles])
        owners, shares = np.array([v for v, _ in offered]), np.array([o.share for _, o in offered])
        plain = np.array([option.parts == (STRAIGHT,) for _, option in offered])

        clusters = self.design.clusters(np.arange(self.design.n)[self.rows][self.fitted])
        inflated = inflation(z[:, :-1], self.residuals.astype(z.dtype), clusters)
        prices = special.chdtri(sizes, level * shares) * [inflated[b].mean() for b in bundles]
        prices += WORTHWHILE * len(z) * sizes * ~plain
        prices[plain & self.design.forced[owners]] = 0
        dof = len(z) - self.design.groups - self.matrix.first
        chosen = best_bundles(z, dof, bundles, prices, owners, MOST_OPTIONS)

        shapes = []
        for v in menus:
            own = [offered[k][1] for k in chosen if owners[k] == v]
            if any(option.parts != (STRAIGHT,) for option in own):
                shapes.append(shape_of(self.variables[v].name, self._profile(v), own))
        return tuple(shapes)

    def _dictionary(
        self, offered: list[tuple[int, Option]]
    ) -> tuple[Floats, dict[tuple[int, Part], Ints]]:
        """Every offered part and then the response, beyond what is in every model; and where."""
        wanted: dict[int, set[Part]] = {}
        for v, option in offered:
            wanted.setdefault(v, set()).update(option.parts)
        reach = max(part.memory.reach for parts in wanted.values() for part in parts)
        places, count = {}, 0
        profiles = {v: self._profile(v) if len(wanted[v]) > 1 else self._plain(v) for v in wanted}
        ordered = {v: sorted(parts, key=Part.order) for v, parts in wanted.items()}
        for v, parts in ordered.items():
            for part in parts:
                width = len(term_names(self.variables[v], profiles[v], part))
                places[v, part], count = count + np.arange(width), count + width
        # Single precision halves the time on long data, and is enough unless the fit is very close.
        response = self.matrix.response
        close = self.residuals @ self.residuals < 0.01 * (response @ response)
        kind: Any = np.float64 if close or count * len(response) < LONG else np.float32
        z = np.empty((len(self.straight.x), count + 2), dtype=kind)
        builder = TrialBuilder(self.straight, reach, kind)

        def fill(v: int) -> None:
            own = np.vstack(list(builder.blocks(self.variables[v].name, profiles[v], ordered[v])))
            first = 1 + places[v, ordered[v][0]][0]
            for rows in chunks(len(z), 4 * len(own)):
                z[rows, first : first + len(own)] = own[:, rows].T

        threads.each(fill, list(ordered), worthwhile=z.size > LONG)
        z[:, [0, -1]] = 1
        matrix = self._transformed(Matrix(z))
        matrix.response[:] = response
        owner = self.design.dataset.owner[self.evidence.terms]
        wide = self.matrix.terms[:, self.widths[owner] > MOST_TERMS]
        fixed, body = np.hstack([self.matrix.adjustments, wide]), matrix.body
        if fixed.shape[1]:
            basis = gram.orthonormal(fixed).astype(kind)
            slopes = basis.T @ body
            for rows in chunks(*body.shape):
                body[rows] -= basis[rows] @ slopes
        return body, places
