"""What a replay holds of the user's data, and what the user may say about it."""

import base64
import gzip
import json
import re

import pytest

import flowmodel as fm
from flowmodel.views.animation.scenery.show import Show
from flowmodel.views.animation.story.options import ReplayOptions
from tests.views.animation.models import desk, line_of, show_of


def unpacked(animation):
    """All that a page holds, as text."""
    page = animation.path.read_text(encoding="utf-8")
    data = re.search(r'<script id="data"[^>]*>(.*?)</script>', page)[1]
    return page + json.dumps(json.loads(gzip.decompress(base64.b64decode(data))))


def patients():
    """The model reads "need", and never "surname" or "diagnosis", which pieces inherit."""
    exam = fm.Process("exam", fm.By("need", {"stitches": 4, "plaster": 1}))
    parts = fm.Queue("line"), exam, fm.Split("split"), fm.Process("lab", 2), fm.Join("join")
    private = {"surname": ["Okonkwo", "Lindqvist"], "diagnosis": ["gout", "measles"]}
    return line_of(*parts, at=[1, 2], until=20, need=["stitches", "plaster"], **private)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({}, set()),
        ({"start": 3}, set()),
        ({"by": "diagnosis"}, {"diagnosis", "gout"}),
        ({"attributes": ["Surname"]}, {"surname", "Okonkwo"}),
    ],
)
def test_a_page_holds_only_what_the_model_read_or_the_user_named(options, named, tmp_path):
    text = unpacked(patients().animate(tmp_path / "run.html", **options))
    words = "stitches", "surname", "Okonkwo", "diagnosis", "gout"
    assert {word for word in words if word in text} == {"stitches", *named}


def test_a_films_key_has_no_attribute_that_the_model_never_read():
    result = line_of(fm.Process("exam", 1), at=[1, 2], diagnosis=["gout", "measles"])
    assert show_of(result).colorings == {}
    assert list(show_of(result, by="diagnosis").colorings["diagnosis"]) == ["gout", "measles"]


def test_colours_are_matched_to_values_of_any_type_and_keep_their_order():
    result = line_of(fm.Process("exam", 1), at=range(9), level=list(range(9)))
    colorings = show_of(result, by="level", colors={8: "red", 1.0: (0, 0, 1)}).colorings
    assert list(colorings["level"].items()) == [("8", "#ff0000"), ("1", "#0000ff")]
    assert show_of(result, end=3, by="level", colors={8: "red"}).colorings == {
        "level": {"8": "#ff0000"}
    }
    with pytest.raises(fm.ModelError, match=r'by="level" has 9 values.*colors='):
        show_of(result, by="level")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "ned"}, 'no entity has the attribute "ned".*"need"'),
        ({"attributes": [3]}, "each of attributes must be"),
        ({"colors": {"plaster": "red"}}, "colors needs by="),
        ({"by": "need", "colors": {"plaster": "rud"}}, 'colour of "plaster".*rud'),
        ({"by": "need", "colors": {"Plaster": "red"}}, 'values of "need", such as "plaster"'),
        ({"exits": {"home": "went home"}}, 'each key of exits must be one of "out"'),
        ({"entity": {"exam": "patient"}}, 'each key of entity must be one of "in"'),
        ({"entity": 5}, "entity must be"),
        ({"title": 5}, "title must be"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(fm.ModelError, match=message):
        patients().animate(**options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, 'plans must be a list of two of "a", "b", "c"'),
        ({"plans": ["a", "a"]}, "plans must be a list of two"),
        ({"plans": ["a", "z"]}, 'no "z"'),
        ({"plans": ["a", "b"], "number": 2}, "from 0 to 1"),
        ({"plans": ["a", "b"], "titel": "x"}, "each argument must be.*title"),
    ],
)
def test_a_comparison_must_say_which_two_plans(arguments, message):
    comparison = fm.compare(dict.fromkeys("abc", desk()), 2, until=5, seed=1, jobs=1)
    with pytest.raises(fm.ModelError, match=message):
        comparison.animate(**arguments)


def test_a_plan_that_ends_before_the_window_keeps_its_last_figures():
    runs = {str(time): line_of(fm.Process("desk", time), at=[0, 0], until=None) for time in (1, 9)}
    quick, slow = Show(runs, 5, None, ReplayOptions()).replays.values()
    assert (quick.figures["left"], quick.figures["wait"]) == (([5], [2]), ([5], [0.5]))
    assert slow.figures["left"] == ([5, 9, 18], [0, 1, 2])
