"""The search, where some factors are too large to be part of it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rss_cli.arrays import Bools, Floats
from rss_cli.method import factors
from rss_cli.method.design import Design
from rss_cli.method.select.clean import Clean
from rss_cli.method.select.votes import Searcher, Votes
from rss_cli.progress import Progress
from rss_cli.settings import Settings
from rss_cli.stats.linear import gram


class AroundFactors(Searcher):
    """The large factors that pass their test are in every model, and the others in none."""

    def __init__(self, design: Design, clean: Clean, settings: Settings) -> None:
        owner, self.searched = design.dataset.owner, ~factors.large(design)
        self.held = factors.passing(design, clean.z, owner, clean.dof)
        held = clean.z[:, design.terms_of(self.held)]
        z = clean.with_level[:, np.r_[0, 1 + design.terms_of(self.searched), -1]]
        z[:, 1:] -= held @ np.linalg.solve(gram.steadied(held.T @ held), held.T @ z[:, 1:])
        rest = replace(clean, with_level=z, absorbed=clean.absorbed + held.shape[1])
        self.inner = Searcher(design.narrowed(self.searched), rest, settings)
        super().__init__(design, clean, settings)
        self.screened, self.search = self.inner.screened, self.inner.search
        self.criterion = self.inner.criterion

    def price(self, size: int) -> float:
        return self.inner.price(min(size, self.inner.design.width))

    def whole(self, top: int) -> tuple[Bools, Floats, bool]:

        if not self.searched.any():
            return self.held[None], np.zeros(1), False
        found, values, _ = self.inner.whole(top)
        models = np.tile(self.held, (len(found), 1))
        models[:, self.searched] = found
        return models, values, False

    def votes(self, progress: Progress) -> Votes:
        held, fits = np.flatnonzero(self.held), 2 * self.settings.splits
        # They have no test on a half sample, and so no multisplit p-value under 1.
        found = Votes(
            held, np.ones((fits, len(held)), dtype=bool), np.ones((fits, len(held))), True
        )
        if not self.searched.any():
            return found
        votes = self.inner.votes(progress)
        return Votes(
            np.append(np.flatnonzero(self.searched)[votes.variables], held),
            np.hstack([votes.chosen, found.chosen]),
            np.hstack([votes.held_out, found.held_out]),
            votes.exact,
        )
