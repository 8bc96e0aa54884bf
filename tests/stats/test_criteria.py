from math import comb, log

import numpy as np
import pytest

from rss_cli.stats.search.criteria import penalties


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("aic", 6),
        ("aicc", 6 + 2 * 5 * 6 / 44 - 2 * 2 * 3 / 47),
        ("bic", 3 * log(50)),
        ("ebic", 3 * log(50) + 2 * log(comb(200, 3))),
        ("hdaic", 6 * log(200)),
        ("hdbic", 3 * log(50) * log(200)),
        ("hdhq", 3 * 2.01 * log(log(50)) * log(200)),
    ],
)
def test_penalties(name, expected):
    penalty = penalties(name, 50, 200, 60)
    assert penalty[[0, 3]] == pytest.approx([0, expected])
    assert np.isfinite(penalty[46]) and np.isinf(penalty[49:]).all()
    for width in (1, 2, 10):
        assert (np.diff(penalties(name, 50, width, width)) > 1).all()
