"""The period of a cycle that no calendar announces."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Floats, Ints

LEVEL = 0.001  # the chance of a false peak at any frequency
LEAST_SHARE = 0.01  # of the variance: every long real series has fainter peaks without end
# A few slow swings cannot be told from long memory, and are left to the AR model.
LEAST_CYCLES = 16
SHORT_PERIOD, LEAST_SHORT_CYCLES = 24, 4
NEIGHBOURS = 50  # ordinates on each side that give a peak's background


def strongest_period(noise: Floats, tick: Ints) -> float | None:
    """In ticks, if one frequency stands out from a series that is otherwise nearly white.

    A whole number is returned where the record is too short to tell the period from it.
    """
    tick = tick - tick.min()
    span = int(tick.max()) + 1
    if not SHORT_PERIOD <= span <= 20 * len(noise):
        return None
    size = 1 << (3 * span // 2).bit_length()
    power = np.square(np.abs(np.fft.rfft(np.bincount(tick, noise), size)))
    longest = max(span / LEAST_CYCLES, min(SHORT_PERIOD, span / LEAST_SHORT_CYCLES))
    first = int(size / longest)
    peak = first + int(power[first:].argmax())
    nearby = np.median(power[max(peak - NEIGHBOURS, 0) : peak + NEIGHBOURS]) / np.log(2)
    significant = max(noise @ noise, nearby) * np.log(span / 2 / LEVEL)
    if power[peak] <= max(significant, LEAST_SHARE * len(noise) / 2 * (noise @ noise)):
        return None
    frequencies = (peak + np.linspace(-1, 1, 21)) / size
    heights = [abs(np.exp(2j * np.pi * frequency * tick) @ noise) for frequency in frequencies]
    frequency = min(float(frequencies[np.argmax(heights)]), 0.5)
    whole = round(1 / frequency)
    return float(whole) if abs(frequency - 1 / whole) < 0.15 / span else 1 / frequency
