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


def test_a_head_that_gives_up_keeps_its_itinerarys_stop():
    # Entity 2 gives up at 2, is back from the cafe at 11, and still goes to the desk.
    hub = fm.Queue("hub", route=fm.Itinerary("stops", then="out"), patience=2, renege_to="cafe")
    source = fm.Arrivals("in", fm.At([0, 0]), attributes={"stops": ["desk"]})
    stops = [fm.Process("desk", 5), fm.Process("cafe", 9)]
    result = fm.Model(source >> hub >> stops >> hub, hub >> fm.Exit("out")).run(trace=True)
    assert (entities(result, "desk"), result.end) == ([1, 2], 16)
