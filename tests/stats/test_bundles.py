from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm

from rss_cli.stats.linear.least_squares import least_squares
from rss_cli.stats.linear.levels import remove_shared
from rss_cli.stats.linear.wald import cluster_factors
from rss_cli.stats.search.bundles import best_bundles

BUNDLES = [np.array(each) for each in ([0], [0, 1], [2], [3], [3, 4, 5], [6])]
OWNER, PRICES = np.array([0, 0, 1, 2, 2, 3]), np.array([7.0, 15, 7, 7, 20, 7])


@pytest.mark.parametrize("kind", [np.float64, np.float32])
@pytest.mark.parametrize("seed", range(8))
def test_the_search_finds_what_enumeration_does(seed, kind):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((400, 7))
    y = x @ (0.4 * (rng.random(7) < 0.4)) + rng.standard_normal(400)

    def value(model):
        columns = sorted({column for k in model for column in BUNDLES[k]})
        left = y - x[:, columns] @ np.linalg.lstsq(x[:, columns], y)[0]
        variance = left @ left / (400 - len(columns))
        return 400 * np.log(variance) + len(columns) + PRICES[list(model)].sum()

    best = min((model for size in range(7) for model in combinations(range(6), size)), key=value)
    z = np.column_stack([x, y]).astype(kind)
    assert sorted(best_bundles(z, 400, BUNDLES, PRICES, OWNER, 2)) == list(best)


def test_clustered_variance_agrees_with_statsmodels():
    rng, cluster = np.random.default_rng(0), np.repeat(np.arange(40), 15)
    x = rng.standard_normal((600, 2)) + rng.standard_normal((40, 2))[cluster]
    y = rng.standard_normal(600) + rng.standard_normal(40)[cluster]
    plain = sm.OLS(y, x).fit()
    theirs = sm.OLS(y, x).fit(cov_type="cluster", cov_kwds={"groups": cluster}).bse / plain.bse
    ours = cluster_factors(x, least_squares(x, y), plain.cov_params(), np.arange(2), [cluster])
    assert [factor for factor, _ in ours.values()] == pytest.approx(theirs**2, rel=0.01)


def test_removing_shared_shocks_whitens_them():
    date, z = np.array([0, 1, 0, 2, 1, 0]), np.eye(6)
    remove_shared(z, date, 1.7)
    assert z @ (np.eye(6) + 1.7 * (date[:, None] == date)) @ z.T == pytest.approx(np.eye(6))
