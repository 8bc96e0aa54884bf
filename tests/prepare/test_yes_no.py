"""A response with two values."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from prepare.preparing import encoded, prepared, table

import rss_cli
from rss_cli.errors import DataError

FRAME = table(400)
YES = (2 * FRAME.a + FRAME.y > 0.5).to_numpy()


def written(no, yes):
    return FRAME.assign(y=np.where(YES, yes, no))


@pytest.mark.parametrize("pair", [("no", "YES"), (False, True), ("N", "y"), ("Off", "On ")])
def test_words_are_one_and_zero_in_training_and_new_rows(pair):
    dataset = prepared(written(*pair))
    assert_array_equal(dataset.y, YES)
    for spelling in (pair, (0, 1), ("nein", "ja")):
        assert_array_equal(encoded(written(*spelling), dataset).y, YES)


@pytest.mark.parametrize("pair", [("no", "yes"), ("dry", "wet"), (2, 10), (-1, 1)])
def test_two_values_give_the_model_of_zero_and_one(pair, tmp_path):
    frame, plain = written(*pair), rss_cli.select(written(0, 1))
    options = {} if "no" in pair else {"family": "binary"}
    result = rss_cli.select(frame, **options)
    result.save(tmp_path / "r.parquet")
    assert result.family.name == "binary" and result.selected == ("a",)
    assert result.selection.model == plain.selection.model
    note = f"In 'y', '{pair[1]}' counts as yes and '{pair[0]}' as no."
    assert (note in result.notes) == bool(options)
    only_yes = rss_cli.predict(tmp_path / "r.parquet", frame[YES])
    assert only_yes.score == rss_cli.predict(plain, written(0, 1)[YES]).score


def test_other_text_is_refused_with_a_remedy():
    with pytest.raises(DataError, match="Give --family binary"):
        prepared(written("dry", "wet"))
    with pytest.raises(DataError, match="'y' has 3: 'maybe', 'no' and 'yes'"):
        rss_cli.select(table(y=["yes", "no", "maybe"] * 40), family="binary")


def test_words_are_not_guessed_to_be_the_response():
    frame = written("no", "yes").rename(columns={"y": "rain"})
    assert prepared(frame).layout.response.name == "b"
