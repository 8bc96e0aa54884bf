"""How the response depends on the sum of the effects, and how its errors are fitted."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rss_cli.arrays import Bools, Floats
from rss_cli.stats.robust.location import mad, mode_share
from rss_cli.stats.robust.mm import RobustFit, fit_mm, fit_squares, refit_mm

TIED_SHARE = 1 / 3  # with more of the response on one value, an S-estimate can collapse onto it


@dataclass(frozen=True)
class Family:
    robust: bool = True  # fits are MM-estimates, and not least squares

    def fit(self, z: Floats, usable: Bools, start: Floats | None = None) -> RobustFit:
        """Of the last column of z on the others. Without a start, one is searched for."""
        if not self.robust:
            return fit_squares(z, usable)
        return fit_mm(z, usable) if start is None else refit_mm(z, start, usable, 3e-3)

    def scale(self, deviations: Floats) -> float:
        return float(mad(deviations) if self.robust else np.std(deviations))

    def limit(self, scales: float) -> float:
        """How many scales make an error an outlier, where `scales` would with normal errors."""
        return scales if self.robust else np.inf


def family_of(y: Floats) -> Family:
    return Family(robust=bool(mode_share(y[:, None])[0] <= TIED_SHARE))
