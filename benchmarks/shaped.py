"""Effects that are not straight and immediate, and responses that are not a plain sum."""

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

FORMS = {"late", "spread", "fading", "curved", "interaction", "bearing"}
RESPONSES = {"multiplicative", "counts", "yesno", "standby", "zeros"}
SIZE = 0.35  # of each effect, in deviations of the errors' shocks


def standard(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def effects(traits, x, rng):
    """The sum of three columns' effects, those columns, and the lag of each late one.

    The first acts straight and at once, and the other two as the traits say. A proxy or a bearing
    is written into `x`.
    """
    *drivers, idle = rng.permutation(x.shape[1])[:4].tolist()
    parts, lags = x[:, drivers], {}
    if "curved" in traits:  # a U, and a rise from a threshold
        parts[:, 1] = np.hypot(parts[:, 1] - rng.uniform(-0.4, 0.4), 0.5)
        parts[:, 2] = np.logaddexp(0, 4 * (parts[:, 2] - rng.uniform(0, 1)))
    if "interaction" in traits:
        parts[:, 1] *= parts[:, 0]
    if "bearing" in traits:  # strongest from near north, where the degrees wrap round
        angle = np.cumsum(rng.normal(0, 1, len(x)))
        x[:, drivers[1]] = np.degrees(angle) % 360
        parts[:, 1] = np.cos(angle - rng.uniform(-0.5, 0.5))
    parts = standard(parts)
    for k in (1, 2):
        weights = np.ones(1)
        if "late" in traits:
            lags[drivers[k]] = int(rng.integers(1, 8))
            weights = np.eye(8)[lags[drivers[k]]]
        elif "spread" in traits:
            weights = np.append(0, np.ones(rng.integers(4, 8)))
        elif "fading" in traits:
            weights = 0.5 ** (np.arange(40) / rng.uniform(1.5, 4))
        # A slow effect resembles the errors, so it is made larger to be as evident.
        size = 1.8 if traits & {"spread", "fading"} else 1
        parts[:, k] = size * standard(lfilter(weights, [1], parts[:, k]))
    if "proxy" in traits:  # follows a curved effect, and so fits better in a line than its cause
        x[:, idle] = standard(parts[:, 1] + 0.8 * x[:, idle])
    if "null" in traits:
        return np.zeros(len(x)), [], {}
    return parts @ rng.choice([-SIZE, SIZE], 3), drivers, lags


def response(traits, signal, errors, rng):
    if "multiplicative" in traits:
        return 20 * np.exp(0.7 * (signal + errors))
    if "counts" in traits:
        return rng.poisson(np.exp(signal + 0.25 * errors)).astype(float)
    if "yesno" in traits:
        return 1.0 * (rng.random(len(signal)) < expit(2.5 * signal + errors - 1))
    demand = 2 * signal + errors
    if "standby" in traits:  # a machine that idles half the time
        return np.where(demand > 0, 10 + demand, rng.uniform(0.01, 0.05, len(signal)))
    if "zeros" in traits:  # like rain, with a few wild readings
        return np.where(rng.random(len(signal)) < 0.003, 300, np.maximum(demand, 0))
    return signal + errors
