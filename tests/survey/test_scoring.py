"""Scores and categories that can be worked out by hand, and answers that are refused."""

import numpy as np
import pandas as pd
import pytest

import opinion_abm as oa

FIVE = [1, 2, 3, 4, 5]


def scores(answers, **settings):
    survey = oa.Survey(pd.DataFrame({"q": answers}), topics=["q"], **settings)
    return pytest.approx(survey.scores["q"].tolist(), nan_ok=True)


def test_items_are_averaged_into_topics_and_topics_into_opinions():
    answers = pd.DataFrame({"a": [1, 5, None], "b": [2, None, None], "c": [1, 2, 4]})
    survey = oa.Survey(answers, topics={"ab": ["a", "b"], "c": ["c"]}, scale=FIVE, reverse=["c"])
    np.testing.assert_array_equal(survey.scores, [[12.5, 100], [100, 75], [np.nan, 25]])
    assert survey.opinions.tolist() == [56.25, 87.5, 25]
    assert survey.categories["ab"].isna().tolist() == [False, False, True]


def test_words_and_numbers_match_however_they_are_typed():
    worded = [" strongly  AGREE", "Disagree.", "ａｇｒｅｅ", ""]
    assert scores(worded, scale=["disagree", "Agree", "Strongly agree"]) == [100, 0, 50, np.nan]
    assert scores(["2", 2.0, " 2,0", 5], scale=FIVE) == [25, 25, 25, 100]
    assert scores([1, 2], scale={"1": 10, "2": 70}) == [10, 70]


def test_each_item_may_have_its_own_scale_and_codes():
    survey = oa.Survey(
        pd.DataFrame({"a": ["no", "9"], "b": [9, 1]}),
        topics={"t": ["a", "b"]},
        scale={"a": {"no": 20, "yes": 80}, "b": range(11)},
        missing={"a": [9]},
    )
    assert survey.opinions.tolist() == [55, 10]


def test_dont_know_is_the_middle_or_missing():
    answers, settings = [5, "Don’t know", -99], {"dont_know": "don't know", "missing": [-99]}
    assert scores(answers, scale=FIVE, **settings) == [100, 50, np.nan]
    assert scores(answers, scale=FIVE, dont_know_as="missing", **settings) == [100, np.nan, np.nan]


def test_both_cuts_are_neutral():
    rows = [[1, 2, 3], [1, 2, 4], [2, 2, 3], [3, 4, 4], [1, 5, 5], [4, 4, 4]]
    answers = pd.DataFrame(rows, columns=list("abc"))
    survey = oa.Survey(answers, topics={"t": list("abc")}, scale=FIVE)
    assert survey.categories["t"].tolist() == ["negative", *["neutral"] * 4, "positive"]
    thirds = oa.Survey(pd.DataFrame({"q": [2, 3]}), topics="q", scale=[1, 2, 3, 4], reverse="q")
    assert thirds.categories["q"].tolist() == ["neutral", "neutral"]


def test_an_answer_off_the_scale_names_its_row_column_and_value(tmp_path):
    file = tmp_path / "town.csv"
    file.write_text("id,q\nann,agree\n\nbob,agre\n")
    with pytest.raises(oa.InputError, match=r"town.csv, row 4: q is 'agre'; it must be one of"):
        oa.Survey(oa.read_survey(file, id="id"), topics=["q"], scale=["disagree", "agree"])


def test_an_attribute_has_one_level_for_each_spelling():
    answers = pd.DataFrame({"job": ["Inn", "inn ", "farm", "?"], "sons": [2, 0, None, 2], "q": 1})
    survey = oa.Survey(answers, topics=["q"], scale=FIVE, attributes=["job", "sons"], missing="?")
    assert survey.attributes["job"].cat.categories.tolist() == ["farm", "Inn"]
    assert survey.attributes["job"].cat.codes.tolist() == [1, 1, 0, -1]
    assert survey.attributes["sons"].cat.categories.tolist() == [0, 2]


def test_names_are_refused_as_an_attribute_and_not_shown():
    answers = pd.DataFrame({"who": ["Ann", "Bob", "Cy", "Di", "Ed", "Ed"], "q": 1})
    with pytest.raises(oa.InputError, match="'who' has 5 different values in 6") as refusal:
        oa.Survey(answers, topics=["q"], scale=FIVE, attributes=["who"])
    assert "Ann" not in str(refusal.value)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"topics": ["qq"]}, "Unknown column 'qq'. Did you mean 'q'"),
        ({"topics": {}}, "give at least one"),
        ({"topics": ["blank"]}, "nobody answered on 'blank'"),
        ({"attributes": ["blank"]}, "nobody answered 'blank'"),
        ({"attributes": ["q"]}, "'q' is twice"),
        ({"scale": 5}, "list every answer"),
        ({"scale": [1, "1", 2]}, "twice"),
        ({"scale": {1: 0, 2: 200}}, "from 0 to 100"),
        ({"scale": {"job": FIVE}}, "Unknown item in scale"),
        ({"missing": [5]}, "5 is on the scale of 'q'"),
        ({"missing": {"z": [9]}}, "Unknown column 'z'"),
        ({"reverse": ["job"]}, "Unknown item in reverse"),
        ({"dont_know_as": "zero"}, "Choose from: middle, missing"),
        ({"smoothing": -1}, "smoothing is -1"),
        ({"isolate": ["age"]}, "in isolate 'age'"),
        ({"forbid": ["job", "q"]}, "must be a list of arcs"),
        ({"require": [["q", "job"]]}, "no arc leaves a topic"),
        ({"require": [["job", "q"]], "isolate": ["job"]}, "is in isolate"),
        ({"require": [["job", "sex"], ["sex", "job"]]}, "go round"),
    ],
)
def test_unusable_settings_are_refused(settings, message):
    answers = pd.DataFrame({"q": [1, 2], "job": "inn", "sex": "f", "blank": None})
    usual = {"topics": ["q"], "scale": FIVE, "attributes": ["job", "sex"]}
    with pytest.raises(oa.InputError, match=message):
        oa.Survey(answers, **usual | settings)
