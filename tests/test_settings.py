from datetime import date

import numpy as np
import pytest

from rss_cli.errors import UsageError
from rss_cli.settings import Settings


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ((), {"lags", "curves", "interactions"}),
        (("auto",), {"lags", "curves", "interactions"}),
        (("None",), set()),
        (("lags, Curves",), {"lags", "curves"}),
    ],
)
def test_shape_words(typed, words):
    assert Settings(shapes=typed).shape_words == words


@pytest.mark.parametrize(
    "wrong", [{"shapes": ("none,lags",)}, {"max_lag": 1001}, {"horizon": -1}, {"family": "t"}]
)
def test_a_wrong_value_names_its_option(wrong):
    with pytest.raises(UsageError, match="--" + next(iter(wrong)).replace("_", "-")):
        Settings(**wrong)


def test_values_take_the_options_own_type():
    loose = Settings(exclude="a", force=[1, "b"], start=date(2020, 2, 1), criterion="BIC", top=None)
    assert loose == Settings(exclude=("a",), force=("1", "b"), start="2020-02-01", criterion="bic")
    assert type(Settings(splits=np.int64(7)).splits) is int  # as JSON needs


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"splits": 2.5}, "--splits must be a whole number, not 2.5."),
        ({"alpha": "low"}, "--alpha must be a number, not 'low'."),
        ({"alpha": 1}, "--alpha must be above 0 and below 1, not 1."),
        ({"expected_false": float("inf")}, "--expected-false must be above 0, not inf."),
        ({"coverage": float("nan")}, "--coverage must be above 0 and at most 1, not nan."),
        ({"missing_codes": "no"}, "--missing-codes is true or false, not 'no'."),
    ],
)
def test_a_wrong_type_or_size(wrong, message):
    with pytest.raises(UsageError, match=message):
        Settings(**wrong)
