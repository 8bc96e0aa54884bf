"""The best subset of each half sample, with its p-values on the other half."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.design import Design
from rss_cli.method.recipe import RECIPES
from rss_cli.method.select.clean import Clean
from rss_cli.method.shortlists import shortlists
from rss_cli.progress import Progress
from rss_cli.settings import Settings
from rss_cli.stats.linear.wald import subset_p_values
from rss_cli.stats.search.criteria import penalties
from rss_cli.stats.search.greedy import oga_subsets, stepwise_subsets
from rss_cli.stats.search.subsets import DEFAULT_BUDGET, Subsets, best_subsets
from rss_cli.stats.stability import halves

# Up to so many variables and terms are searched exactly, then stepwise. More are screened first.
MOST_EXACT, MOST_EXACT_TERMS = 100, 300
MOST_WHOLE, MOST_WHOLE_TERMS = 400, 1500
ROWS_PER_TERM = 2  # in a sample, or its terms are screened first
SPARE = 4  # variables that a shortlist holds beyond the greedy model
SPLITS_AT_ONCE = 50
GRAM_CELLS = 2_000_000  # in a batch of splits


class Votes(NamedTuple):
    """Over the fits, for the variables that any of them chose."""

    variables: Ints
    chosen: Bools  # (fits, variables)
    held_out: Floats  # (fits, variables) p-values; 1 where not chosen
    exact: bool


class Searcher:
    """One way of searching, fixed by the settings and the number of rows in a sample."""

    def __init__(self, design: Design, clean: Clean, settings: Settings) -> None:
        self.design, self.clean, self.settings = design, clean, settings
        self.recipe = RECIPES[settings.method]
        self.budget = DEFAULT_BUDGET if settings.search == "auto" else None
        self.rows = clean.dof // (2 if self.recipe.splits else 1) + 1
        crowded = design.width * ROWS_PER_TERM > self.rows and design.width > 12
        count, width = len(design.forced), design.width
        self.screened = crowded or count > MOST_WHOLE or width > MOST_WHOLE_TERMS
        large = not self.screened and (count > MOST_EXACT or width > MOST_EXACT_TERMS)
        self.search = "stepwise" if large and settings.search == "auto" else settings.search
        automatic = "ebic" if crowded else "bic"
        self.criterion = automatic if settings.criterion == "auto" else settings.criterion

    def price(self, size: int) -> float:
        """What the criterion charges for one more term, in a model of this size."""
        penalty = penalties(self.criterion, self.rows, self.design.width, size + 1)
        return float(penalty[-1] - penalty[-2]) if np.isfinite(penalty[-1]) else np.inf

    def whole(self, top: int) -> tuple[Bools, Floats, bool]:
        """The best models of all the rows, their criterion values, and whether that is proved."""
        every = np.ones((1, len(self.clean.z)), dtype=bool)
        variables = np.arange(len(self.design.forced))
        if self.screened:
            variables = np.sort(self._shortlists(every)[0])
        grams = halves.without_first(self._gram(variables, every[0])[None])
        found = self._search(grams, np.array([self.clean.dof + 1]), variables, top)
        known = np.isfinite(found.value[0]) | (np.arange(top) == 0)
        models = np.zeros((known.sum(), len(self.design.forced)), dtype=bool)
        models[:, variables] = found.chosen[0, known]
        return models, found.value[0, known], bool(found.exact[0]) and not self.screened

    def votes(self, progress: Progress) -> Votes:
        """The default method searches both halves of each split; the others only the first."""
        n, both = len(self.clean.z), self.recipe.confirms
        splits, width = self.settings.splits, 1 if self.screened else self.design.width
        drawn = halves.draw(n, splits, self.settings.seed, both and self.design.ordered, width)
        if self.clean.shared:  # a date's rows are not independent, so they stay together
            date = self.design.date[self.clean.rows]
            block = drawn.block[np.searchsorted(np.sort(date), date)]
            block = np.unique(block, return_inverse=True)[1]
            drawn = replace(
                halves.draw(int(block.max()) + 1, splits, self.settings.seed, True), block=block
            )
        batch = int(np.clip(GRAM_CELLS // width**2, 1, SPLITS_AT_ONCE))
        blocks = None if self.screened else drawn.block_grams(self.clean.with_level)
        picks, fits, exact = [], 0, not self.screened
        for start in range(0, splits, batch):
            progress("Searching splits", start, splits)
            member = drawn.member[start : start + batch]
            member = np.vstack([member, ~member]) if both else member
            dof = member @ np.bincount(drawn.block) * (self.clean.dof / n)
            for which, variables, train, test in self._problems(member, drawn.block, blocks):
                rows = np.round(dof[which]).astype(np.int64) + 1
                found = self._search(halves.without_first(train), rows, variables[0], 1)
                chosen, owner = found.chosen[:, 0], self._owner(variables[0])
                left = self.clean.dof - dof[which] - 0.5
                p_values = subset_p_values(halves.without_first(test), left, owner, chosen)
                fit, place = np.nonzero(chosen)
                picks.append((fits + which[fit], variables[fit, place], p_values[fit, place]))
                exact &= bool(found.exact.all())
            fits += len(member)
        progress("Searching splits", splits, splits)
        fit, variable, p_value = (np.concatenate(part) for part in zip(*picks, strict=True))
        variables = np.flatnonzero(np.bincount(variable))
        chosen, held_out = (
            np.zeros((fits, len(variables)), dtype=bool),
            np.ones((fits, len(variables))),
        )
        at = fit, np.searchsorted(variables, variable)
        chosen[at], held_out[at] = True, p_value
        return Votes(variables, chosen, held_out, exact)

    def _problems(
        self, member: Bools, block: Ints, blocks: Floats | None
    ) -> Iterator[tuple[Ints, Ints, Floats, Floats]]:
        """Batches of halves that can be searched together.

        Each gives their numbers, their variables, and the Gram matrices of them and their partners.
        """
        count = len(self.design.forced)
        if blocks is not None:
            train, test = (
                np.tensordot(side.astype(float), blocks, 1) for side in (member, ~member)
            )
            yield np.arange(len(member)), np.tile(np.arange(count), (len(member), 1)), train, test
            return
        samples = member[:, block]
        widths = np.bincount(self.design.dataset.owner, minlength=count)
        lists = np.sort(self._shortlists(samples), axis=1)
        alike: dict[bytes, list[int]] = {}
        for half, variables in enumerate(lists):
            shape = widths[variables].tobytes() + self.design.forced[variables].tobytes()
            alike.setdefault(shape, []).append(half)
        for which in alike.values():
            train = np.array([self._gram(lists[half], samples[half]) for half in which])
            test = np.array([self._gram(lists[half], ~samples[half]) for half in which])
            yield np.array(which), lists[which], train, test

    def _shortlists(self, samples: Bools) -> Ints:
        most = min(self.rows // 3, MOST_EXACT)
        criterion = self.criterion if self.criterion.startswith("hd") else "ebic"
        return shortlists(self.design, self.clean.z, samples, criterion, most, SPARE)

    def _gram(self, variables: Ints, rows: Bools) -> Floats:
        wanted = np.zeros(len(self.design.forced), dtype=bool)
        wanted[variables] = True
        columns = np.concatenate([[0], 1 + self.design.terms_of(wanted), [-1]])
        part = self.clean.with_level[np.ix_(rows, columns)]
        return part.T @ part

    def _owner(self, variables: Ints) -> Ints:
        widths = np.bincount(self.design.dataset.owner, minlength=len(self.design.forced))
        return np.repeat(np.arange(len(variables)), widths[variables])

    def _search(self, grams: Floats, rows: Ints, variables: Ints, top: int) -> Subsets:
        owner, settings = self._owner(variables), self.settings
        by_rows = {
            count: penalties(self.criterion, count, self.design.width, len(owner))
            for count in set(rows.tolist())
        }
        problem = (
            grams,
            rows,
            owner,
            self.design.forced[variables],
            np.array([by_rows[n] for n in rows]),
        )
        if self.search in ("stepwise", "oga"):
            greedy = stepwise_subsets if self.search == "stepwise" else oga_subsets
            return greedy(*problem, max_size=settings.max_size, top=top)
        found = best_subsets(*problem, max_size=settings.max_size, budget=self.budget, top=top)
        if self.budget and not found.exact.all():
            self.budget = DEFAULT_BUDGET // 10  # the proof is lost: spend little on further splits
        return found
