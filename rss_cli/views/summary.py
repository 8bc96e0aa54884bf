"""An analysis for people: what was fitted, what was chosen, and what became of the rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.text import Text

from rss_cli.method.results import (
    Candidate,
    Concentration,
    Model,
    Rectification,
    Result,
    Selection,
)
from rss_cli.views import findings, terminal
from rss_cli.views.results import outlier_shares, set_aside
from rss_cli.views.terminal import BAR, FAINT, GOOD, WARN, WIDTH, Bar, Block, text
from rss_cli.views.text import count, number, p_value, percent
from rss_cli.wording import in_words

_ALL_SHOWN = 25  # with more candidates than this, only the leading ones are listed
_OTHERS_SHOWN = 10
_SUBSTITUTES_SHOWN = 3  # further ones, however seldom they were chosen
_NEAR_MISSES = 3
_FIGURES = 20  # columns of the frequency table that numbers and gaps take
_REASONS_SHOWN = 4
_STYLES = {"selected": GOOD, "forced": "cyan", "substitute": WARN, "unconfirmed": WARN}

Fact = tuple[str, str | Text]
Cells = tuple[Sequence[str], Sequence[Sequence[str]]]  # headers and rows


def blocks(result: Result) -> Iterator[Block]:
    """The summary of the last stage that `result` has reached."""
    yield terminal.headline(result.layout)
    yield terminal.facts(setting(result))
    if selection := result.selection:
        yield from ("", terminal.facts([*_answer(selection), *_doubts(result)]))
        yield from _effects(result)
        yield ""
        yield from _frequencies(selection)
        if is_plain(result):
            yield ""
            yield from _model(result, selection)
        if selection.top:
            yield from ("", terminal.table(*runners_up(selection), "rrl"))
    yield from ("", terminal.facts(row_facts(result)))


def time_facts(result: Result) -> Iterator[Fact]:
    layout = result.layout
    yield "Time", layout.time.description
    if layout.group_columns:
        yield "Series", f"{len(layout.group_labels):,}, by {in_words(layout.group_columns)}"


def setting(result: Result) -> Iterator[Fact]:
    yield from time_facts(result)
    if rectified := result.rectification:
        yield "Filter", _filter(rectified, detailed=result.selection is None)
        if rectified.before and rectified.after and rectified.ar:
            before, after = rectified.before.dw_robust, rectified.after.dw_robust
            yield "", f"robust Durbin-Watson {before:.2f} before, {after:.2f} after"
        if family := findings.family_words(result):
            yield "Family", family
        times = Counter(adjustment.name for adjustment in rectified.adjustments)
        names = [count(n, name) if n > 1 else name for name, n in times.items()]
        yield "Adjusted", f"for {in_words(names)}" if names else "for no trend or cycle"
    method = result.settings.method
    if selection := result.selection:
        fits = "all rows" if selection.fits == 1 else count(selection.fits, "half sample")
        search = "" if selection.search == "auto" else f", {selection.search} search"
        yield "Method", f"{method}: best subset by {selection.criterion.upper()} on {fits}{search}"
        if not selection.exact:
            yield "", text("not every search was proved optimal: the best found was used", WARN)
    else:
        yield "Method", method
        if result.concentration and (cutoffs := _cutoffs(result.concentration)):
            yield "Cut-offs", cutoffs


def _filter(rectified: Rectification, detailed: bool) -> Text:
    if not rectified.ar:
        return text("none: the rows pass through unfiltered")
    line = text(f"AR({len(rectified.ar)}): {', '.join(f'{phi:z.3f}' for phi in rectified.ar)}")
    iterations = count(rectified.iterations, "iteration")
    if not rectified.converged:
        line.append(f"; not converged after {iterations}", WARN)
    elif detailed:
        line.append(f"; converged in {iterations}")
    return line


def _cutoffs(concentrated: Concentration) -> str:
    cutoffs = {
        "a residual of {} scales": concentrated.residual_cutoff,
        "an RFCH distance of {}": concentrated.distance_cutoff,
    }
    return in_words([words.format(number(at, 3)) for words, at in cutoffs.items() if at])


def _answer(selection: Selection) -> Iterator[Fact]:
    candidates = count(len(selection.variables), "candidate")
    if names := selection.selected:
        share = f" ({len(names):,} of {candidates})"
        yield "Selected", Text.assemble(text(", ".join(names), f"bold {GOOD}"), share)
    else:
        yield "Selected", text(f"none of {candidates}", f"bold {WARN}")
        if near := near_misses(selection):
            misses = ", ".join(f"{each.name} ({each.frequency:.0%})" for each in near)
            yield "", f"near misses: {misses}"
    if selection.exact_fit:
        yield "", text("exact fit: the response is a function of these columns", WARN)


def _doubts(result: Result) -> Iterator[Fact]:
    for warning in result.warnings:
        yield "Warning", text(warning.message, WARN)


def _effects(result: Result) -> Iterator[Block]:
    """What each driver does, and what changed over time."""
    rows = [(text(each.name, "bold"), *findings.effect_cells(each)) for each in result.effects]
    if rows:
        change = f"Change in {findings.response_name(result)}"
        yield from (
            "",
            terminal.table(("Driver", "Move", change, "95% interval", "Share"), rows, "llrrr"),
        )
    shapes = [(each.name, each.shape) for each in result.effects if not is_plain(result)]
    if facts := [*shapes, *findings.pattern_facts(result)]:
        yield from ("", terminal.facts(facts))


def is_plain(result: Result) -> bool:
    """Whether every coefficient is a slope or a level's step, which people can read."""
    directions = any(each.kind == "direction" for each in result.effects)
    return not result.shapes and not directions and result.family.name == "normal"


def _ranked(selection: Selection) -> list[Candidate]:
    return sorted(selection.variables, key=lambda each: (not each.selected, -each.frequency))


def near_misses(selection: Selection) -> list[Candidate]:
    """The most frequent of the candidates that were not selected."""
    missed = [each for each in _ranked(selection) if each.frequency > 0 and not each.selected]
    return missed[:_NEAR_MISSES]


def leading(selection: Selection) -> list[Candidate]:
    """The candidates worth listing: the selected ones first, then by frequency."""
    ranked = _ranked(selection)
    if len(ranked) <= _ALL_SHOWN:
        return ranked
    cut = len(selection.selected) + _OTHERS_SHOWN
    return (
        ranked[:cut] + [each for each in ranked[cut:] if each.substitute_for][:_SUBSTITUTES_SHOWN]
    )


def _frequencies(selection: Selection) -> Iterator[Block]:
    shown, resampled = leading(selection), selection.fits > 1
    names = [text(each.name, "bold" if each.selected else "") for each in shown]
    statuses = [status(each) for each in shown]
    words = sum(max((cell.cell_len for cell in cells), default=0) for cells in (names, statuses))
    width = BAR if words + BAR + _FIGURES <= WIDTH else BAR // 2
    mark = selection.threshold if resampled else None
    rows = [
        (
            name,
            Bar(each.frequency, _STYLES.get(each.status, FAINT), mark, width),
            f"{each.frequency:.0%}",
            p_value(deciding_p(selection, each)),
            fate,
        )
        for each, name, fate in zip(shown, names, statuses, strict=True)
    ]
    yield terminal.table(("Variable", "Frequency", "", "p-value", "Status"), rows, "llrrl")
    if hidden := len(selection.variables) - len(shown):
        yield text(f"{hidden:,} more, none chosen more often; --format csv lists them all.", FAINT)
    if resampled:
        yield text(" ".join(rule(selection)), FAINT)


def _confirms(selection: Selection) -> bool:
    return any(each.confirmation_p is not None for each in selection.variables)


def deciding_p(selection: Selection, candidate: Candidate) -> float | None:
    """The p-value of the test on all clean rows, in a method that has one."""
    return candidate.confirmation_p if _confirms(selection) else candidate.p_value


def status(candidate: Candidate) -> Text:
    words = text(candidate.status, _STYLES.get(candidate.status, FAINT))
    if candidate.substitute_for:
        words.append(text(f" for {candidate.substitute_for}"))
    if candidate.borderline:
        words.append(", borderline", WARN)
    return words


def rule(selection: Selection) -> Iterator[str]:
    yield f"The line marks the threshold, {percent(selection.threshold)}."
    if any(each.selected and each.frequency < selection.threshold for each in selection.variables):
        yield "A shorter bar can pass: near duplicates pool their votes, and shapes need none."
    if _confirms(selection):
        level = f"{selection.level:.2g}"
        yield f"Variables that reach it need a p-value under {level} on all clean rows."
    elif any(each.p_value is not None for each in selection.variables):
        yield "The p-values are multisplit: conservative, and adjusted for all the candidates."
    if selection.bounds:
        bounds = [f"{number(bound, 2)} ({name})" for name, bound in selection.bounds.items()]
        yield f"Expected false selections: at most {' or '.join(bounds)}."


def _model(result: Result, selection: Selection) -> Iterator[Block]:
    headers, rows = coefficient_table(selection.model)
    if selection.exact_fit:  # its standard errors are only rounding
        yield terminal.table(headers[:2], (row[:2] for row in rows), "lr")
    else:
        yield terminal.table(headers, rows, "lrrrr")
        yield text(" ".join(model_notes(result, selection)), FAINT)


def coefficient_table(model: Model) -> Cells:
    rows = [
        (each.term, *map(number, (each.estimate, each.std_error, each.low, each.high)))
        for each in (model.intercept, *model.coefficients)
    ]
    return ("Term", "Estimate", "Std. error", "95% from", "to"), rows


def model_notes(result: Result, selection: Selection) -> list[str]:
    model, response = selection.model, result.layout.response
    units = "original units" if response.log_offset is None else f"units of {response.terms[0]}"
    return [
        "Standard errors come after selection and do not allow for it.",
        f"Estimates are in {units}; R-squared {model.r_squared:.3f}, "
        f"residual standard deviation {number(model.sigma)}.",
        *(
            f"Levels of {each.name} are relative to {each.levels[0]}."
            for each in result.selected_variables
            if each.levels
        ),
    ]


def runners_up(selection: Selection) -> Cells:
    rows = [
        (str(rank), f"+{model.excess:.2f}", ", ".join(model.variables) or "(no variables)")
        for rank, model in enumerate(selection.top, 1)
    ]
    return ("Rank", selection.criterion.upper(), "Best models of all the clean rows"), rows


def row_facts(result: Result) -> Iterator[Fact]:
    """Where every row went."""
    complete, used = len(result.rows.verdict), result.rows_used
    whole = (
        count(complete, "complete period") if result.settings.resample else f"{complete:,} complete"
    )
    yield "Rows", f"{result.rows_read:,} read, {whole}, {used:,} used"
    if result.omitted:
        yield "Left out", _reasons(result.omitted)
    if result.stage in ("concentrate", "select"):
        share, top_share = outlier_shares(result)
        top = f"{top_share:.1%} of the highest tenth of {result.target}"
        yield "Outliers", f"{share:.1%} of the complete rows, {top}"
    if reasons := set_aside(result):
        yield "Set aside", _reasons(reasons)


def _reasons(counts: dict[str, int]) -> str:
    ranked = Counter(counts).most_common()
    parts = [f"{rows:,} {reason}" for reason, rows in ranked[:_REASONS_SHOWN]]
    if others := sum(rows for _, rows in ranked[_REASONS_SHOWN:]):
        parts.append(f"{others:,} for other reasons")
    return ", ".join(parts)
