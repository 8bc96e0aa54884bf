import numpy as np
import pytest
from textbook import LONGLEY, LONGLEY_SLOPES

from rss_cli.stats.linear.least_squares import least_squares


def centred_fit(x, y):
    return least_squares(x - x.mean(axis=0), y - y.mean())


def test_longley_to_eleven_digits():
    fit = centred_fit(LONGLEY[:, :-1], LONGLEY[:, -1])
    assert fit.coefficients == pytest.approx(LONGLEY_SLOPES, rel=1e-11)
    assert not fit.ill_conditioned


@pytest.mark.parametrize("closeness", [1, 1e-5])  # by the Gram matrix, and by blocks of QR
def test_agrees_with_the_pseudoinverse(closeness):
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((10_000, 4)), rng.standard_normal(10_000)
    x[:, 1] = x[:, 0] + closeness * x[:, 1]
    fit, inverse = least_squares(x, y), np.linalg.pinv(x)
    assert fit.coefficients == pytest.approx(inverse @ y, rel=1e-8)
    assert fit.residuals == pytest.approx(y - x @ (inverse @ y), abs=1e-8)
    assert fit.root @ fit.root.T == pytest.approx(inverse @ inverse.T, rel=1e-6)


def test_a_quintic_like_wampler_s():
    x = np.arange(21.0)[:, None] ** np.arange(1, 6)
    assert centred_fit(x, 1 + x.sum(axis=1)).coefficients == pytest.approx(np.ones(5), rel=1e-9)


def test_a_design_like_filip_s_is_solved_and_flagged():
    x = np.linspace(-9, -3, 82)[:, None] ** np.arange(1, 11)
    slopes = 3.0 ** -np.arange(10)
    fit = centred_fit(x, x @ slopes)
    assert fit.ill_conditioned
    assert fit.coefficients == pytest.approx(slopes, rel=1e-3)


def test_aliased_columns_are_named_and_left_out():
    a, b, c = np.random.default_rng(0).standard_normal((3, 30))
    fit = least_squares(np.column_stack([a, 0 * a, b, a - b, c]), a + 2 * b + 3 * c)
    assert fit.aliased.tolist() == [False, True, False, True, False]
    assert fit.coefficients == pytest.approx([1, 0, 2, 0, 3])


def test_no_columns():
    fit = least_squares(np.empty((3, 0)), np.arange(3.0))
    assert fit.rank == 0 and fit.residuals.tolist() == [0, 1, 2]
