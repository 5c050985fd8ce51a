import pytest

import flowmodel as fm
from tests.shorthand import entities


def fork(route, targets=("a", "b")):
    exits = {name: fm.Exit(name) for name in targets}
    paths = [fm.Path(f"path {n}", length=1, speed=1) >> exits[t] for n, t in enumerate(targets)]
    return fm.Model(fm.Arrivals("in", fm.At([0, 1, 2]), route=route) >> paths)


@pytest.mark.parametrize(
    "shares", [[0.25, 0.75], {"b": 0.75, "a": 0.25}, {"path 1": 0.75, "a": 0.25}]
)
def test_shares_accumulate_in_link_order_however_they_are_named(shares):
    result = fork(fm.Shares(shares)).run(trace=True, draws={"in.route": [0.25, 0.26, 0.1]})
    assert entities(result, "a") == [1, 3]


def test_rounding_in_the_shares_never_picks_a_link_with_none():
    model = fork(fm.Shares([0.3333333, 0.6666666, 0]), ("a", "b", "c"))
    assert model.run(draws={"in.route": [0.99999999] * 3})["b"].left == 3


def test_a_target_that_two_links_share_is_not_a_name():
    with pytest.raises(fm.ModelError, match=r'more than one link.*"path 0", "path 1"'):
        fork(fm.Shares({"a": 1}), ("a", "a"))


@pytest.mark.parametrize("answer", ["nowhere", None, ["a"]])
def test_choose_reports_a_bad_answer_with_entity_time_and_choices(answer):
    model = fork(fm.Choose(lambda entity: "a" if entity.id == 1 else answer))
    with pytest.raises(fm.ModelError, match=r'"in": route for entity 2 at time 1.*"path 0"'):
        model.run()
