"""A coarse guard on the error rate. benchmarks/accuracy.py measures it properly."""

from scenarios import make

import rss_cli


def test_data_without_effects_seldom_selects_anything():
    names = ("null", "null-hetero-slash", "null-arma", "null-walks")
    cases = [make(name, seed) for name in names for seed in range(15)]
    wrong = sum(bool(rss_cli.select(case.frame, "y", splits=10).selected) for case in cases)
    assert wrong <= 8  # at a true rate of 5%, more than 8 of 60 has a chance of 0.3%
