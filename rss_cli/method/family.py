"""How the response depends on the sum of the effects, and how its errors are fitted.

The sum lives on the fitted scale: the response itself, its logarithm, or its log odds.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from rss_cli.arrays import Bools, Floats
from rss_cli.stats.robust.location import mad
from rss_cli.stats.robust.mm import RobustFit, fit_mm, fit_squares, refit_mm

# On the fitted scale, how far a mean may stray from the overall one while a fit is iterated. It
# stops the estimates from running away where a column separates yes from no.
FARTHEST = 7.0


@dataclass(frozen=True)
class Family:
    name: Literal["normal", "log", "binary"] = "normal"
    offset: float = 0.0  # the log family fits log(response + offset)
    # Counts and yes/no answers have no transform that can be fitted directly. They are fitted by
    # iterated weighted least squares, as in a generalised linear model.
    linearised: bool = False
    idle: float | None = None  # the value that so many rows share that a robust scale collapses
    wild: float = np.inf  # where there is one: a response must be this far from it to be an outlier

    @property
    def robust(self) -> bool:
        """Whether fits are MM-estimates, and not least squares without the wild responses."""
        return self.idle is None

    def working(self, y: Floats, fitted: Floats | None = None) -> tuple[Floats, Floats | None]:
        """The response on the fitted scale, and its precisions where they vary with the mean."""
        if not self.linearised:
            return (self.link(y) if self.name == "log" else y), None
        usual = y[~self.is_wild(y)].mean()
        centre = self.link(np.array([usual]))
        if fitted is None:
            fitted = np.full(len(y), centre[0])
        fitted = np.clip(fitted, centre - FARTHEST, centre + FARTHEST)
        slope = self.slope(fitted)
        return fitted + self.deviation(y, fitted), slope / slope.mean()

    def deviation(self, y: Floats, fitted: Floats) -> Floats:
        """How far a response lies from a fitted value, on the fitted scale."""
        if self.linearised:
            return (y - self.mean(fitted)) / self.slope(fitted)
        return self.link(y) - fitted

    def response(self, fitted: Floats, deviation: Floats) -> Floats:
        """The inverse of `deviation`."""
        if self.linearised:
            return self.mean(fitted) + self.slope(fitted) * deviation
        return self.mean(fitted + deviation)

    def slope(self, fitted: Floats) -> Floats:
        """Of a linearised family's mean. The response's variance is in proportion to it."""
        mean = self.mean(fitted)
        return np.maximum(mean * (1 - mean) if self.name == "binary" else mean, 1e-12)

    def link(self, values: Floats) -> Floats:
        if self.name == "binary":
            return special.logit(values)
        return np.log(np.maximum(values, 0) + self.offset) if self.name == "log" else values

    def mean(self, fitted: Floats) -> Floats:
        """The inverse of `link`."""
        if self.name == "binary":
            return special.expit(fitted)
        return np.exp(fitted) - self.offset if self.name == "log" else fitted

    def is_wild(self, y: Floats) -> Bools:
        return np.abs(y - (self.idle or 0)) > self.wild

    def fit(self, z: Floats, usable: Bools, start: Floats | None = None) -> RobustFit:
        """Of the last column of z on the others. Without a start, one is searched for."""
        if not self.robust:
            return fit_squares(z, usable)
        return fit_mm(z, usable) if start is None else refit_mm(z, start, usable, 3e-3)

    def scale(self, deviations: Floats) -> float:
        return float(mad(deviations) if self.robust else np.std(deviations))
