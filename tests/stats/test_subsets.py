"""Subset searches against brute force on the rows themselves, and against R."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from rss_cli.stats.search import subsets
from rss_cli.stats.search.criteria import penalties
from rss_cli.stats.search.greedy import oga_subsets, stepwise_subsets
from rss_cli.stats.search.oga import oga_steps
from rss_cli.stats.search.problems import EXACT
from rss_cli.stats.search.screen import screen
from rss_cli.stats.search.subsets import best_subsets

QUIRKS = ["plain", "factors", "twins", "sum", "near", "zero", "nested", "wide", "exact"]


def draw(rng, quirk, widths):
    """Centred rows, response last, with the named difficulty."""
    n, d = (7 if quirk == "wide" else int(rng.choice([25, 60, 400]))), widths.sum()
    x = rng.standard_normal((n, d)) + rng.choice([0, 1, 3]) * rng.standard_normal((n, 1))
    a, b, c = rng.choice(d, 3, replace=False)
    if quirk in ("twins", "nested"):
        x[:, a] = 3 * x[:, b]
    if quirk in ("sum", "exact", "nested"):
        x[:, c] = x[:, a] - 2 * x[:, b - 1] if c != (b - 1) % d else x[:, a]
    if quirk == "near":
        x[:, a] = x[:, b] + 1e-3 * rng.standard_normal(n)
    if quirk == "zero":
        x[:, [a, b]] = 0
    y = x @ (rng.standard_normal(d) * (rng.random(d) < 0.4) * rng.choice([0.1, 0.5, 3]))
    z = np.column_stack([x, y + (quirk != "exact") * rng.standard_normal(n)])
    return (z - z.mean(axis=0)) * 10.0 ** rng.integers(-4, 5, d + 1)


def brute_force(z, owner, forced, penalty, max_size):
    """Every allowed model's criterion."""
    n, total = len(z), max(z[:, -1] @ z[:, -1], 1e-300)
    unit = z[:, :-1] / np.maximum(np.linalg.norm(z[:, :-1], axis=0), 1e-300)
    values = {}
    for model in product(*([True] if held else [False, True] for held in forced)):
        if sum(model) - forced.sum() <= max_size:
            x = unit[:, np.array(model)[owner]]
            residual = z[:, -1] - x @ np.linalg.lstsq(x, z[:, -1], rcond=1e-9)[0]
            rss = max(residual @ residual, EXACT * total)
            values[model] = n * np.log(rss / n) + penalty[x.shape[1]]
    return values


def gram(*tables):
    return np.stack([z.T @ z for z in tables]), np.array([len(z) for z in tables])


@pytest.mark.parametrize("quirk", QUIRKS)
@pytest.mark.parametrize("seed", range(12))
def test_agrees_with_brute_force(quirk, seed):
    rng = np.random.default_rng([seed, QUIRKS.index(quirk)])
    grouped = quirk in ("factors", "nested") or seed % 4 == 3
    widths = rng.integers(1, 4 if grouped else 2, 8)
    owner = np.repeat(np.arange(8), widths)
    forced = rng.random(8) < 0.15 * (seed % 2)
    max_size, top = int(rng.choice([1, 3, 8, 8])), int(rng.choice([1, 1, 5, 40]))
    name = rng.choice(["aic", "aicc", "bic", "ebic", "hdbic"])
    tables = [draw(rng, quirk, widths) for _ in range(3)]
    penalty = np.stack([penalties(name, len(z), len(owner), len(owner)) for z in tables])
    found = best_subsets(*gram(*tables), owner, forced, penalty, max_size=max_size, top=top)
    assert found.exact.all()
    for i, z in enumerate(tables):
        values = brute_force(z, owner, forced, penalty[i], max_size)
        expected = [*sorted(values.values()), *[np.inf] * top][:top]
        # A Gram matrix holds half the digits of its rows.
        assert found.value[i] == pytest.approx(expected, abs=1e-4)
        models = [tuple(model) for model in found.chosen[i][np.isfinite(expected)]]
        assert len(set(models)) == len(models)
        assert [values[model] for model in models] == pytest.approx(
            expected[: len(models)], abs=1e-4
        )


def search_rows(search, z, criterion="bic", **options):
    """Search one table, each of whose columns is a free variable."""
    d = z.shape[1] - 1
    penalty = penalties(criterion, len(z), d, d)[None]
    return search(*gram(z - z.mean(axis=0)), np.arange(d), np.zeros(d, bool), penalty, **options)


def members(model):
    return np.flatnonzero(model).tolist()


def correlated(seed, n, d):
    rng = np.random.default_rng(seed)
    z = rng.standard_normal((n, d + 1))
    z[:, :-1] += 0.7 * rng.standard_normal((n, 1))
    z[:, -1] += z[:, :4] @ [1, -0.8, 0.6, 0.5]
    return z - z.mean(axis=0)


def rss_of(z, columns):
    x = np.column_stack([np.ones(len(z)), z[:, columns]])
    residual = z[:, -1] - x @ np.linalg.lstsq(x, z[:, -1])[0]
    return residual @ residual, residual


@pytest.mark.parametrize(("criterion", "each"), [("aic", 2), ("bic", np.log(60))])
@pytest.mark.parametrize("max_size", [2, 4, 22])
def test_agrees_with_leaps(criterion, each, max_size):
    stored = json.loads((Path(__file__).parents[1] / "reference/regsubsets.json").read_text())
    ranking = sorted(
        (60 * np.log(rss / 60) + each * len(model), model)
        for rss, model in zip(stored["rss"], stored["models"], strict=True)
        if len(model) <= max_size
    )
    found = search_rows(best_subsets, np.array(stored["rows"]), criterion, max_size=max_size, top=2)
    assert [members(model) for model in found.chosen[0]] == [model for _, model in ranking[:2]]
    assert found.value[0] == pytest.approx([value for value, _ in ranking[:2]])


def test_finds_a_pair_that_greedy_search_cannot_see():
    z = np.random.default_rng(0).standard_normal((300, 31))
    z[:, -1] = z[:, 20] + 0.3 * z[:, -1]
    z[:, 20] = z[:, 9] + 0.01 * z[:, 20]
    assert members(search_rows(stepwise_subsets, z, "ebic").chosen[0, 0]) == []
    assert members(search_rows(best_subsets, z, "ebic").chosen[0, 0]) == [9, 20]


def test_ill_conditioned_powers():
    rng = np.random.default_rng(0)
    u = rng.random(200)
    z = np.column_stack(
        [u[:, None] ** np.arange(1, 12), u - 4 * u**5 + 0.01 * rng.normal(size=200)]
    )
    values = brute_force(
        z - z.mean(axis=0), np.arange(11), np.zeros(11, bool), np.log(200) * np.arange(12), 11
    )
    assert tuple(search_rows(best_subsets, z).chosen[0, 0]) == min(values, key=values.get)


def test_small_batches_change_nothing(monkeypatch):
    z = correlated(1, 100, 25)
    whole = search_rows(best_subsets, z, "aic", top=5)
    monkeypatch.setattr(subsets, "_BATCH", 500)
    assert np.array_equal(search_rows(best_subsets, z, "aic", top=5).chosen, whole.chosen)


def test_past_the_budget_the_model_is_good_but_not_proved():
    z = correlated(2, 120, 45)
    proved = search_rows(best_subsets, z, "aic", budget=None)
    cut = search_rows(best_subsets, z, "aic", budget=100)
    assert proved.exact[0] and not cut.exact[0]
    assert proved.value <= cut.value <= search_rows(stepwise_subsets, z, "aic").value


def test_stepwise_stops_where_no_single_change_helps():
    z = correlated(3, 50, 10)
    values = brute_force(z, np.arange(10), np.zeros(10, bool), 2.0 * np.arange(11), 10)
    found = search_rows(stepwise_subsets, z, "aic")
    model = found.chosen[0, 0]
    near = [
        v for m, v in values.items() if max((model & ~np.array(m)).sum(), (m & ~model).sum()) < 2
    ]
    assert found.value[0, 0] == pytest.approx(min(near))


def oga_path(z, steps, held=()):
    """Orthogonal greedy selection, one refit a step."""
    x, path = z[:, :-1] - z[:, :-1].mean(axis=0), list(held)
    for _ in range(steps):
        path.append(int(np.argmax((rss_of(z, path)[1] @ x) ** 2 / (x**2).sum(axis=0))))
    return path[len(held) :]


@pytest.mark.parametrize("seed", range(4))
def test_oga_cuts_and_trims_as_ing_and_lai_do(seed):
    z = correlated(seed, 150, 60)
    z[:, 50] = z[:, 0] - z[:, 1] + z[:, 2] + z[:, 50]  # enters first, and is trimmed

    def hdaic(model):
        return 150 * np.log(rss_of(z, model)[0]) + 2 * np.log(60) * len(model)

    path = oga_path(z, oga_steps(150, 60))
    cut = min((path[:k] for k in range(len(path) + 1)), key=hdaic)
    trimmed = [j for j in cut if hdaic([i for i in cut if i != j]) > hdaic(cut)]
    assert 50 in cut and 50 not in trimmed
    assert members(search_rows(oga_subsets, z, "hdaic").chosen[0, 0]) == sorted(trimmed)


def test_screen_follows_each_sample_s_own_greedy_path():
    z = correlated(0, 80, 300) + 1e6
    samples = np.random.default_rng(0).random((4, 80)) < 0.6
    found = screen(z, samples, np.arange(300), np.arange(300) == 7, 10)
    for sample, order, rss in zip(samples, found.order, found.rss, strict=True):
        rows = z[sample] - 1e6
        assert order.tolist() == oga_path(rows, 10, held=[7])
        assert rss == pytest.approx([rss_of(rows, [7, *order[:k]])[0] for k in range(11)])


def test_screen_enters_a_factor_whole():
    z = correlated(0, 200, 12)
    z[:, 11] = 3  # constant
    found = screen(z, np.ones((1, 200), bool), np.arange(12) // 3, np.zeros(4, bool), 9)
    assert found.order[0, 0] == 0 and sorted(found.order[0]) == [0, 1, 2, 3]
    assert found.rss[0, [1, 4]] == pytest.approx([rss_of(z, range(k))[0] for k in (3, 12)])


EVERY_SEARCH = pytest.mark.parametrize("search", [best_subsets, stepwise_subsets, oga_subsets])


@EVERY_SEARCH
def test_ties_go_to_the_earlier_variable(search):
    z = correlated(0, 400, 12)
    z[:, 8:12] = z[:, :4] * [3, -7, 0.1, 1]
    assert members(search_rows(search, z, "ebic").chosen[0, 0]) == [0, 1, 2, 3]


@EVERY_SEARCH
def test_the_smallest_exact_model_wins(search):
    z = correlated(0, 100, 20)
    z[:, -1] = z[:, 3] + 0.01 * z[:, 12]
    assert members(search_rows(search, z, "aic").chosen[0, 0]) == [3, 12]


@EVERY_SEARCH
def test_nothing_to_choose(search):
    found = search(*gram(np.ones((9, 1))), np.zeros(0, int), np.zeros(0, bool), np.zeros((1, 1)))
    assert found.chosen.shape == (1, 1, 0)
    assert found.value[0, 0] == pytest.approx(0)
