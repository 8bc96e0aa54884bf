"""Bearings, in degrees or compass points, as unit vectors: the cosine plus i times the sine."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from rss_cli.arrays import Floats
from rss_cli.errors import DataError
from rss_cli.read.arrow import Values
from rss_cli.read.names import fold, listing
from rss_cli.read.source import NO_DIRECTION

_POINTS = "n nne ne ene e ese se sse s ssw sw wsw w wnw nw nnw".split()  # noqa: SIM905
_VARIABLE = (NO_DIRECTION, 999)  # weather services' codes for a wind with no one direction
_DEGREES = {point: 22.5 * place for place, point in enumerate(_POINTS)}
_DEGREES |= dict.fromkeys(("c", "calm", "cv", "var", "variable", "vrb"), NO_DIRECTION)
_NAME = re.compile(
    r"(?<![a-z])(w(ind|nd)?.?d(ir|eg)?|mwd|dd|dir|drct)(?![a-z])"
    r"|dire[ckç]|richtung|bearing|heading|azimuth"
)
_SECTORS = 12
_FEWEST_WRAPS = 3  # in each sense: a counter that restarts wraps in one sense only


def from_degrees(degrees: Floats) -> Values:
    """Rounded so that due south has a sine of exactly 0. A variable wind is the zero vector."""
    vectors = np.round(np.exp(1j * np.radians(degrees % 360)), 15)
    return np.where(np.isin(degrees, _VARIABLE), 0, vectors)


def from_words(name: str, labels: Sequence[str]) -> Values:
    degrees = _spelt(labels)
    if unknown := [labels[i] for i in np.flatnonzero(np.isnan(degrees)).tolist()]:
        raise DataError(
            f"--circular takes degrees or compass points, but '{name}' holds {listing(unknown)}. "
            "Use --na for words that mean missing."
        )
    return from_degrees(degrees)


def are_compass_points(name: str, labels: Sequence[str]) -> bool:
    """Up to five points may be regions (north, south, ...), unless the name says otherwise."""
    degrees = _spelt(labels)
    if np.isnan(degrees).any():
        return False
    if any(label[:1].isdigit() for label in labels):
        return are_degrees(name, degrees)
    return bool((degrees <= 360).sum() >= (3 if _NAME.search(fold(name)) else 6))


def are_degrees(name: str, values: Floats) -> bool:
    """Whether numbers, in order of time, go round the compass and are named or move as if so."""
    if values[0] < 0 or values[-1] < 0:  # spares most columns a pass over their values
        return False
    if not 315 <= np.fmax.reduce(values) <= max(_VARIABLE) or np.fmin.reduce(values) < 0:
        return False
    degrees = values[~np.isnan(values) & ~np.isin(values, _VARIABLE)]
    if not len(degrees) or not 315 <= degrees.max() <= 360:
        return False
    sectors = np.count_nonzero(np.bincount((degrees % 360 * _SECTORS / 360).astype(np.int64)))
    if _NAME.search(fold(name)) or (values == NO_DIRECTION).sum() > 1:
        return bool(sectors >= _SECTORS / 2)
    # On a line, steps of over 270 are rarer than steps of about 180. On a circle they are short.
    steps = np.diff(degrees)
    up, down = (steps > 270).sum(), (steps < -270).sum()
    across = (np.abs(np.abs(steps) - 180) < 45).sum()
    return bool(sectors >= _SECTORS - 1 and min(up, down) >= _FEWEST_WRAPS and up + down > across)


def _spelt(labels: Sequence[str]) -> Floats:
    """The degrees that each label spells, as 'North-East', 'NE' or '45' do, or else NaN."""
    degrees = []
    for label in map(fold, labels):
        if re.fullmatch(r"\d+(\.\d*)?", label):
            degrees.append(float(label))
        else:
            point = re.sub(r"(?<=n)orth|(?<=s)outh|(?<=e)ast|(?<=w)est|[- ]", "", label)
            degrees.append(_DEGREES.get(point, np.nan))
    return np.array(degrees)
