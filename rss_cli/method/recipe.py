"""What each --method does. The stages ask the recipe, and never the method's name."""

from __future__ import annotations

from typing import NamedTuple

from rss_cli.settings import Method


class Recipe(NamedTuple):
    cleans: bool = False  # it rectifies and concentrates before it selects
    iterates: bool = False  # the family, shapes, patterns and AR order are found from the data
    cuts_by_distance: bool = False  # rows go by their RFCH distance, not by the fit
    splits: bool = True  # it counts votes on half samples
    confirms: bool = False  # both halves vote, and the frequent variables are tested on all rows
    resists: bool = False  # bounded influence, and standard errors that allow for unequal spread
    least_rows: int = 20  # beyond the levels and forced terms


RECIPES: dict[Method, Recipe] = {
    "robust": Recipe(cleans=True, iterates=True, confirms=True, resists=True),
    "paper": Recipe(cleans=True, cuts_by_distance=True),
    "multisplit": Recipe(),
    "single": Recipe(splits=False, least_rows=4),
}
