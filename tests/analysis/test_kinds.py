import pytest

import flowmodel as fm
from tests.shorthand import through

ATTRIBUTES = {"Kind": fm.InOrder(["a", "a", "b", "b"]), "level": fm.InOrder([2, 1, 2, 2])}
# The waits are 0, 9, 18 and 27.
MODEL = through(fm.Queue("line"), fm.Process("desk", 10), at=[0, 1, 2, 3], attributes=ATTRIBUTES)
WAITS = {("a", 1): 9, ("a", 2): 0, ("b", 2): 22.5}


def test_several_attributes_split_by_their_combinations():
    result, by = MODEL.run(), ["Kind", "level"]
    assert result.summary(by).loc["system", "mean_wait"].to_dict() == WAITS
    assert result.service_level(18, by=by) == {("a", 1): 1, ("a", 2): 1, ("b", 2): 0.5}
    assert result.by_period(100, by=by)[[*by, "left"]].values.tolist() == [
        ["a", 1, 1],
        ["a", 2, 1],
        ["b", 2, 2],
    ]
    legend = result.plot_occupancy(by=by).get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["a, 1", "a, 2", "b, 2"]
    assert legend.get_title().get_text() == "Kind, level"


@pytest.mark.parametrize("given", [["Kind", "level"], [["level", "kind"]]])
def test_replications_split_by_a_combination_in_any_order(given):
    runs = MODEL.replicate(2, by=given)
    found = runs.interval("system", "mean_wait", by=["kind", "level"])
    assert {kind: each.mean for kind, each in found.items()} == WAITS
    assert runs.summary(["level", "Kind"]).loc[("system", 2, "b", "mean_wait"), "mean"] == 22.5


def test_a_combination_that_was_not_kept_says_how_to_ask_for_it():
    with pytest.raises(fm.ModelError, match=r"by=\[\['Kind', 'level'\]\]"):
        MODEL.replicate(2, by="Kind").summary(["Kind", "level"])


def test_a_name_may_be_in_any_case():
    assert MODEL.run().summary("KIND").loc["system", "left"].to_dict() == {"a": 2, "b": 2}
    assert MODEL.replicate(2, by="kind").interval("system", "left", by="KIND")["a"].mean == 2


def test_names_that_differ_only_in_case_must_be_written_exactly():
    result = through(attributes={"kind": "x", "Kind": "y"}).run()
    assert list(result.service_level(1, by="Kind")) == ["y"]
    with pytest.raises(fm.ModelError, match='could be any of "kind", "Kind"'):
        result.summary("KIND")
