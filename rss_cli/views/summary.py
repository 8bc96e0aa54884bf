"""An analysis for people: what was fitted, what was chosen, and what became of the rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.cells import set_cell_size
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
from rss_cli.views.terminal import (
    BAR,
    FAINT,
    GAP,
    GOOD,
    WARN,
    WIDTH,
    Bar,
    Block,
    column_width,
    text,
)
from rss_cli.views.text import count, number, p_value, percent, plain
from rss_cli.wording import in_words

_ALL_SHOWN = 25  # with more candidates than this, only the leading ones are listed
_OTHERS_SHOWN = 10
_SUBSTITUTES_SHOWN = 3  # further ones, however seldom they were chosen
_NEAR_MISSES = 3
_AR_SHOWN = 2  # coefficients of the filter that fit on its line, under a selection
_REASONS_SHOWN = 3
_STYLES = {"selected": GOOD, "forced": "cyan", "substitute": WARN, "unconfirmed": WARN}
_FAMILIES = {"log": "log: effects multiply", "binary": "binary: effects multiply the odds"}

Fact = tuple[str, Block]
Cells = tuple[Sequence[str], Sequence[Sequence[str]]]  # headers and rows


def blocks(result: Result) -> Iterator[Block]:
    """The summary of the last stage that `result` has reached: the answer, then how it came."""
    yield terminal.headline(result.layout)
    selection, method = result.selection, [*method_facts(result), *row_facts(result)]
    if selection is None:
        yield terminal.facts([*time_facts(result), *method])
        return
    doubts = [("Warning", text(warning.message, WARN)) for warning in result.warnings]
    yield from (terminal.facts([*time_facts(result), *_answer(selection), *doubts]), "")
    yield from _candidates(result, selection)
    patterns = list(findings.pattern_facts(result))
    yield from ("", terminal.facts([*_forms(result, selection), *patterns]))
    if len(patterns) == len(result.adjustments) > 0:  # each has just had a line of its own
        method = [fact for fact in method if fact[0] != "Adjusted"]
    if selection.top:
        yield from ("", terminal.table(*runners_up(selection), "rrl"))
    yield from ("", terminal.facts(method))


def time_facts(result: Result) -> Iterator[Fact]:
    layout = result.layout
    yield "Time", layout.time.description
    if layout.group_columns:
        yield "Series", f"{len(layout.group_labels):,}, by {in_words(layout.group_columns)}"


def method_facts(result: Result) -> Iterator[Fact]:
    if rectified := result.rectification:
        yield "Filter", _filter(rectified, detailed=result.selection is None)
        if result.family.name != "normal":
            yield "Family", _FAMILIES[result.family.name]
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
    line = text(f"AR({len(rectified.ar)})")
    if detailed or len(rectified.ar) <= _AR_SHOWN:
        line.append(f": {', '.join(f'{phi:z.3f}' for phi in rectified.ar)}")
    iterations = count(rectified.iterations, "iteration")
    if not rectified.converged:
        line.append(f"; not converged after {iterations}", WARN)
    elif detailed:
        line.append(f"; converged in {iterations}")
    if rectified.before and rectified.after:
        before, after = rectified.before.dw_robust, rectified.after.dw_robust
        line.append("\n" if detailed else "; ")
        line.append(f"robust Durbin-Watson {before:.2f} before, {after:.2f} after")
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
    chosen = [each for each in selection.variables if each.selected]
    if forced := [each.name for each in chosen if each.status == "forced"]:
        yield "", text(f"forced: {', '.join(forced)}", _STYLES["forced"])
    if close := [each.name for each in chosen if each.borderline]:
        yield "", text(f"borderline: {', '.join(close)}", WARN)
    if selection.exact_fit:
        yield "", text("exact fit: the response is a function of these columns", WARN)


def _forms(result: Result, selection: Selection) -> Iterator[Fact]:
    """Each driver's shape in words; or, where all are straight, their slopes."""
    if not is_plain(result):
        yield from ((each.name, each.shape) for each in result.effects)
        return
    model, exact = selection.model, selection.exact_fit  # its standard errors are only rounding
    terms = [
        text(
            f"{each.term} {number(each.estimate)}" + f" ({number(each.std_error, 2)})" * (not exact)
        )
        for each in (model.intercept, *model.coefficients[:_ALL_SHOWN])
    ]
    if hidden := len(model.coefficients[_ALL_SHOWN:]):
        terms.append(text(f"and {hidden:,} more, in --format json", FAINT))
    yield "Estimates", terminal.columns(terms)
    if not exact:
        notes = ["Standard errors, in brackets, come after selection.", *model_notes(result, model)]
        yield "", text(" ".join(notes), FAINT)


def is_plain(result: Result) -> bool:
    """Whether every coefficient is a slope or a level's step, which people can read."""
    directions = any(each.kind == "direction" for each in result.effects)
    return not result.shapes and not directions and result.family.name == "normal"


def _ranked(selection: Selection) -> list[Candidate]:
    rank = {effect.name: number for number, effect in enumerate(selection.effects)}
    return sorted(selection.variables, key=lambda c: (rank.get(c.name, len(rank)), -c.frequency))


def near_misses(selection: Selection) -> list[Candidate]:
    """The most frequent of the candidates that were not selected."""
    missed = [each for each in _ranked(selection) if each.frequency > 0 and not each.selected]
    return missed[:_NEAR_MISSES]


def leading(selection: Selection) -> list[Candidate]:
    """The candidates worth listing: the drivers by size, then the others by frequency."""
    ranked = _ranked(selection)
    if len(ranked) <= _ALL_SHOWN:
        return ranked
    cut = len(selection.selected) + _OTHERS_SHOWN
    return (
        ranked[:cut] + [each for each in ranked[cut:] if each.substitute_for][:_SUBSTITUTES_SHOWN]
    )


def _candidates(result: Result, selection: Selection) -> Iterator[Block]:
    """A row for each candidate: a driver's effect or else its status, then its votes and test."""
    shown, resampled = leading(selection), selection.fits > 1
    names = [text(each.name, "bold" if each.selected else "") for each in shown]
    header, effects = _effect_lines(result)
    fates = [text(effects[each.name]) if each.selected else status(each) for each in shown]
    tests = [p_value(deciding_p(selection, each)) for each in shown]
    taken = (
        column_width(["Variable", *names])
        + column_width([header, *fates])
        + column_width(["p-value"])
    )
    room = WIDTH - taken - len("| 100%")
    width = min(room - room % 5, BAR) * resampled  # of the bars, which yield to long names
    votes = [
        Bar(c.frequency, _STYLES.get(c.status, FAINT), selection.threshold, width, labelled=True)
        if width > 0
        else f"{c.frequency:.0%}"
        for c in shown
    ]
    headers = "Variable", header, "Frequency" if width > 0 else "Freq.", "p-value"
    whole = terminal.table(headers, zip(names, fates, votes, tests, strict=True), "llrr")
    sizes = [(each.name, *findings.effect_cells(each)) for each in result.effects]
    verdicts = zip(names, map(status, shown), votes, tests, strict=True)
    halves = (
        terminal.table(("Driver", *findings.EFFECT_HEADERS), sizes, "llrrr"),
        "",
        terminal.table(("Variable", "Status", *headers[2:]), verdicts, "llrr"),
    )
    yield terminal.Splittable(whole, halves) if effects else whole
    if hidden := len(selection.variables) - len(shown):
        yield text(f"{hidden:,} more, none chosen more often; --format csv lists them all.", FAINT)
    legend = [f"Changes are in {findings.response_name(result)}."] * bool(effects)
    if resampled:
        subject = "The line marks the threshold," if width > 0 else "The frequency threshold is"
        legend += [f"{subject} {percent(selection.threshold)}.", *rule(selection)]
    if legend:
        yield text(" ".join(legend), FAINT)


def _effect_lines(result: Result) -> tuple[str, dict[str, str]]:
    """A header and each driver's figures, aligned in one column that a status can fill too."""
    if not result.effects:
        return "Status", {}
    rows = [findings.EFFECT_HEADERS, *map(findings.effect_cells, result.effects)]
    widths = [column_width(column) for column in zip(*rows, strict=True)]
    header, *lines = (
        set_cell_size(plain(move), widths[0] - GAP) + "".join(map(str.rjust, figures, widths[1:]))
        for move, *figures in rows
    )
    return header, {each.name: line for each, line in zip(result.effects, lines, strict=True)}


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
    """How frequencies and p-values decide, after a sentence that gives the threshold."""
    if any(each.selected and each.frequency < selection.threshold for each in selection.variables):
        yield "Less can pass: near duplicates pool their votes, and shapes need none."
    if _confirms(selection):
        level = f"{selection.level:.2g}"
        yield f"A driver also needs a p-value under {level} on all clean rows."
    elif any(each.p_value is not None for each in selection.variables):
        yield "The p-values are multisplit: conservative, and adjusted for all the candidates."
    if selection.bounds:
        bounds = [f"{number(bound, 2)} ({name})" for name, bound in selection.bounds.items()]
        yield f"Expected false selections: at most {' or '.join(bounds)}."


def model_notes(result: Result, model: Model) -> list[str]:
    response = result.layout.response
    units = "original units" if response.log_offset is None else f"units of {response.terms[0]}"
    return [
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
    parts = [f"{rows:,} {reason}" for reason, rows in ranked]
    if len(parts) > _REASONS_SHOWN + 1:
        parts[_REASONS_SHOWN:] = [f"{sum(rows for _, rows in ranked[_REASONS_SHOWN:]):,} others"]
    return ", ".join(parts)
