"""Stage 3: which variables are chosen again and again, and the model that they make."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import special

from rss_cli.arrays import Bools, Floats
from rss_cli.method import factors
from rss_cli.method.design import Design
from rss_cli.method.results import Candidate, RankedModel, Result, Selection, Status
from rss_cli.method.select import hints
from rss_cli.method.select.around import AroundFactors
from rss_cli.method.select.clean import Cleaner
from rss_cli.method.select.confirm import Confirmer
from rss_cli.method.select.model import final_model
from rss_cli.method.select.votes import Searcher
from rss_cli.progress import Progress
from rss_cli.read.names import listing
from rss_cli.settings import Settings
from rss_cli.stats.stability import error_control

PAPER_THRESHOLD = 0.6
THRESHOLD_RANGE = (0.2, 0.5)  # of the default method
# Standard errors of a frequency. Within the first a variable is borderline. Within the second, the
# selection is tried again with it on the other side of the threshold.
CLOSE, UNSURE, MOST_UNSURE = 2.0, 3.5, 6


@dataclass(frozen=True)
class _Choice:
    """Per variable, how often it was chosen and what came of that."""

    frequency: Floats
    frequent: Bools
    selected: Bools
    threshold: float
    exact: bool
    shaky: Bools | None = None  # another seed may change its fate
    fits: int = 1
    level: float | None = None
    multisplit: Floats | None = None
    confirmation: dict[int, float] = field(default_factory=dict)
    bounds: dict[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def select(design: Design, result: Result, progress: Progress) -> Result:
    settings, cleaner = result.settings, Cleaner(design, result)
    clean = cleaner.clean()
    large = factors.large(design) & result.recipe.confirms
    searcher = (AroundFactors if large.any() else Searcher)(design, clean, settings)
    names = [variable.name for variable in design.dataset.layout.variables]
    share = result.rectification.straight_share if result.rectification else 1.0
    ranked: list[RankedModel] = []
    if settings.top or not result.recipe.splits:
        models, values, exact = searcher.whole(max(settings.top, 1))
        for model, value in zip(models[: settings.top], values, strict=False):
            members = tuple(names[index] for index in np.flatnonzero(model))
            ranked.append(RankedModel(members, float(value - values[0]) if ranked else 0.0))
    if not result.recipe.splits:
        choice = _Choice(models[0].astype(float), models[0], models[0], 1.0, exact)
    else:
        choice = _by_splits(searcher, share, progress)
        choice = replace(choice, exact=choice.exact and (exact if settings.top else True))

    confirmer = Confirmer(design, clean, choice.frequency, share)
    stand_ins = confirmer.substitutes(choice.selected, _level(design, settings))
    final = final_model(cleaner, choice.selected)
    notes = [*choice.notes, *hints.dependence(design, clean), *final.notes]
    if large.any():
        notes.append(
            f"Factors with so many levels as {listing([names[v] for v in np.flatnonzero(large)])} "
            "are tested on all the rows, so their frequency is all or nothing."
        )
    if searcher.screened:
        notes.append(
            f"Each search ran on a greedy shortlist of the {design.width:,} terms, so it is not "
            "proved optimal. The criterion and the tests count them all."
        )
    selection = Selection(
        criterion=searcher.criterion,
        search=searcher.search,
        fits=choice.fits,
        threshold=choice.threshold,
        level=choice.level,
        mean_size=float(choice.frequency.sum()),
        bounds=choice.bounds,
        exact=choice.exact,
        exact_fit=final.exact,
        variables=tuple(_candidates(design, choice, stand_ins)),
        model=final.model,
        top=tuple(ranked),
        notes=tuple(notes),
    )
    return replace(result, selection=selection, rows=replace(result.rows, fitted=final.fitted))


def _level(design: Design, settings: Settings) -> float:
    return settings.alpha / max(int((~design.forced).sum()), 1)


def _by_splits(searcher: Searcher, straight_share: float, progress: Progress) -> _Choice:
    design, settings = searcher.design, searcher.settings
    votes, level = searcher.votes(progress), _level(design, settings)
    robust, forced = searcher.recipe.confirms, design.forced[votes.variables]
    # The paper counts a vote only where the other half bears it out.
    voted = votes.chosen if robust else votes.chosen & (forced | (votes.held_out < level))
    frequency, multisplit = np.zeros(len(design.forced)), np.ones(len(design.forced))
    frequency[votes.variables] = voted.mean(axis=0)
    sizes = np.maximum(votes.chosen[:, ~forced].sum(axis=1, keepdims=True), 1)
    multisplit[votes.variables] = error_control.multisplit_p_values(votes.held_out * sizes)

    mean_size, count = float(frequency[~design.forced].sum()), max(int((~design.forced).sum()), 1)
    threshold, notes = _threshold(searcher, mean_size, count, level)
    frequent = frequency >= threshold - 1e-9
    confirmer = Confirmer(design, searcher.clean, frequency, straight_share)
    if robust and (leaders := confirmer.pooled(votes, threshold)):
        frequent[leaders] = True
        names = listing([design.dataset.layout.variables[index].name for index in leaders])
        notes.append(f"{names} passed the threshold with the votes of near duplicates.")
    confirming = robust and settings.threshold is None and settings.expected_false is None
    promising = confirmer.promising(level) if confirming else []
    frequent[promising] = True

    def decided(passed: Bools) -> Bools:
        kept = passed.copy()
        if confirming:
            kept = confirmer.confirmed(passed, level, settings.max_size)
        elif settings.max_size is not None:
            kept[confirmer.ranked(passed)[design.forced.sum() + settings.max_size :]] = False
        return _with_partners(design, kept, confirmer, settings.max_size)

    selected = decided(frequent)
    # Another seed may move these across the threshold, and through them change the fate of others.
    error = math.sqrt(threshold * (1 - threshold) / len(voted))
    distance = np.abs(frequency - threshold) + design.forced
    distance[promising] = 1
    shaky = distance < CLOSE * error
    unsure = [v for v in np.argsort(distance)[:MOST_UNSURE] if distance[v] < UNSURE * error]
    for moved in [[v] for v in unsure] + [unsure] * (len(unsure) > 1):
        shaky |= decided(frequent ^ np.isin(np.arange(len(frequent)), moved)) != selected

    bounds = {
        "Meinshausen-Bühlmann": error_control.meinshausen_buehlmann(mean_size, count, threshold)
    }
    if robust:
        bounds["Shah-Samworth"] = error_control.shah_samworth(
            mean_size, count, threshold, settings.splits
        )
    # A bound says nothing unless it is below both the number chosen and the number left out.
    trivial = max(min(mean_size, count - mean_size), 1)
    return _Choice(
        frequency=frequency,
        frequent=frequent,
        selected=selected,
        shaky=shaky,
        threshold=threshold,
        exact=votes.exact,
        fits=len(voted),
        level=level if confirming or not robust else None,
        multisplit=multisplit,
        confirmation=confirmer.each_p_value(selected) if confirming else {},
        bounds={name: bound for name, bound in bounds.items() if bound < trivial},
        notes=tuple(notes),
    )


def _with_partners(
    design: Design, selected: Bools, confirmer: Confirmer, most: int | None
) -> Bools:
    """A variable that changes the effect of a selected one drives the response too."""
    partners = {
        design.index[shape.name]: [design.index[name] for name in shape.partners]
        for shape in design.shapes
    }
    found = np.zeros(len(selected), dtype=bool)
    for variable in confirmer.ranked(selected):
        wanted, waiting = found.copy(), [variable]
        while waiting:
            wanted[member := waiting.pop()] = True
            waiting += [partner for partner in partners.get(member, ()) if not wanted[partner]]
        if most is None or design.forced[variable] or (wanted & ~design.forced).sum() <= most:
            found = wanted
    return found


def _threshold(
    searcher: Searcher, mean_size: float, count: int, level: float
) -> tuple[float, list[str]]:
    settings = searcher.settings
    if settings.threshold is not None:
        return settings.threshold, []
    if settings.expected_false is not None:
        threshold = error_control.threshold_for(mean_size, count, settings.expected_false)
        if threshold <= 1:
            return threshold, []
        least = error_control.meinshausen_buehlmann(mean_size, count, 1.0)
        return 1.0, [
            f"No threshold can meet --expected-false {settings.expected_false:g}: with "
            f"{mean_size:.1f} of {count} candidates chosen on average, the bound is {least:.2g} "
            "even at 100%, which was used."
        ]
    if not searcher.recipe.confirms:
        return PAPER_THRESHOLD, []
    # A variable with score z on all the rows is chosen on about Phi(z - sqrt(2 price)) of the
    # halves. Let through those that could just pass the confirmation.
    score = -special.ndtri(level / 2)
    share = float(special.ndtr(score - math.sqrt(2 * searcher.price(round(mean_size)))))
    return round(min(max(share, THRESHOLD_RANGE[0]), THRESHOLD_RANGE[1]), 2), []


def _candidates(design: Design, choice: _Choice, stand_ins: dict[int, int]) -> list[Candidate]:
    variables = design.dataset.layout.variables
    close = np.zeros(len(variables), dtype=bool) if choice.shaky is None else choice.shaky
    candidates = []
    for index, variable in enumerate(variables):
        status: Status = "unconfirmed" if choice.frequent[index] else "below threshold"
        if choice.selected[index]:
            status = "forced" if variable.forced else "selected"
        elif index in stand_ins:
            status = "substitute"
        p_value = choice.confirmation.get(index)
        narrow = p_value is not None and choice.level and 1 / 3 <= p_value / choice.level <= 3
        candidates.append(
            Candidate(
                name=variable.name,
                frequency=float(choice.frequency[index]),
                p_value=None if choice.multisplit is None else float(choice.multisplit[index]),
                status=status,
                borderline=bool(close[index] or narrow) and not variable.forced,
                selected=bool(choice.selected[index]),
                confirmation_p=p_value,
                substitute_for=variables[stand_ins[index]].name if index in stand_ins else None,
            )
        )
    return candidates
