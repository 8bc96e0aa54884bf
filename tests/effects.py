"""Simulated tables with one kind of effect each."""

import numpy as np
from scipy.signal import lfilter
from series import panel, series

import rss_cli

BASE = series(1500)
NOISE = BASE.y - 10 - 2 * BASE.a + 3 * BASE.b
BEARING = np.random.default_rng(1).uniform(0, 360, len(BASE))
SKY = np.random.default_rng(2).choice(["clear", "cloud", "fog"], len(BASE))
RAIN = np.where(BASE.c > 1.6, np.abs(BASE.d) + 0.1, 0)
CASES = {
    "straight": BASE,
    "late": BASE.assign(y=NOISE + 2 * BASE.a.shift(2)),
    "slow": BASE.assign(y=NOISE + 6 * lfilter([0.25], [1, -0.75], BASE.a)),
    "turning": BASE.assign(y=NOISE + 2 * (BASE.a + 0.4) ** 2),
    "saturating": BASE.assign(y=NOISE - 6 * np.minimum(BASE.a, 0)),
    "product": BASE.assign(y=NOISE + 2 * BASE.a + 2 * BASE.b + 1.5 * BASE.a * BASE.b),
    "multiplied": BASE.assign(y=np.exp(3 + 0.5 * BASE.a - 0.3 * BASE.b + 0.2 * NOISE)),
    "binary": BASE.assign(y=(1.5 * BASE.a + 2 * BASE.d > 0) * 1).drop(columns="d"),
    "direction": BASE.assign(wd=BEARING, y=NOISE + 2 * np.cos(np.radians(BEARING - 225))),
    "levels": BASE.assign(sky=SKY, y=NOISE + 3.0 * (SKY == "fog") - 2.0 * (SKY == "cloud")),
    "rare": BASE.assign(rain=RAIN, y=NOISE - 3 * RAIN).drop(columns=["c", "d"]),
    "panel": panel(),
}


def fitted(case, **options):
    options |= {"group": "site"} if case == "panel" else {}
    return rss_cli.select(CASES[case], "y", **options)
