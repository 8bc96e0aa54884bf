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
