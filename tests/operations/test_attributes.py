"""Attributes, By, Itinerary, hooks, and figures by kind and by group."""

import pytest

import flowmodel as fm
from tests.operations.paper import arrivals, done, entered, exits, line, run


def test_attributes_are_set_in_the_order_written_before_the_entity_is_sent():
    seen = []
    source = fm.Arrivals(
        "in",
        fm.At([1, 2]),
        attributes={
            "site": "north",
            "kind": fm.Pick({"citizen": 0.75, "visitor": 0.25}),
            "bags": fm.By("kind", {"citizen": 1, "visitor": fm.Uniform(2, 4)}),
            "label": lambda entity: f"{entity['site']} {entity['kind']} {entity['bags']:g}",
        },
    )
    # 0.75 is the last draw that picks a citizen, and half way from 2 to 4 is 3.
    draws = {"in.attributes.kind": [0.75, 0.76], "in.attributes.bags": [0.5]}
    run(source, fm.Queue("hall", on_enter=lambda entity: seen.append(entity["label"])), draws=draws)
    assert seen == ["north citizen 1", "north visitor 3"]


def test_a_group_is_created_and_sent_one_by_one_each_with_its_own_attributes():
    kinds = {"kind": fm.InOrder(list("abcde"))}
    source = fm.Arrivals("in", fm.At([1, 9]), group=fm.InOrder([3, 2]), attributes=kinds)
    result = run(source, fm.Process("desk", 2))
    assert [row[1:4] for row in result.trace[:4]] == [
        ("in", "generate", 1),
        ("desk", "receive", 1),
        ("in", "generate", 2),
        ("in", "generate", 3),
    ]
    assert exits(result) == {1: 3, 2: 5, 3: 7, 4: 11, 5: 13}
    assert list(result.entities()["kind"]) == list("abcde")
    assert result.system.mean_residence == pytest.approx((2 + 4 + 6 + 2 + 4) / 5)


def test_by_picks_a_duration_and_falls_back_on_its_default():
    time = fm.By("kind", {"a": 1, "b": lambda entity: 10 * entity.id}, default=5)
    result = run(arrivals([0, 0, 0], kind="abz"), fm.Process("desk", time, servers=None))
    assert exits(result) == {1: 1, 2: 20, 3: 5}


def test_by_routes_to_a_name_a_list_in_turn_or_another_route():
    route = fm.By("kind", {"a": "x", "b": ["y", "z"], "c": fm.Shares({"x": 0.5, "y": 0, "z": 0.5})})
    ends = [fm.Exit(name) for name in "xyz"]
    model = fm.Model(arrivals(range(6), kind="babbcc") >> fm.Queue("fork", route=route) >> ends)
    result = model.run(draws={"fork.route": [0.9, 0.1]})
    assert "".join(result.entities()["component"]) == "yxzyzx"


@pytest.mark.parametrize(("overtaking", "third"), [(None, 3), (False, 6)])
def test_the_head_holds_up_the_other_kind_only_in_single_file(overtaking, third):
    # 1 has desk a until 5, and 2 waits for it. In single file 3 cannot reach desk b before then.
    queue = fm.Queue("line", route=fm.By("kind", {"a": "a", "b": "b"}), overtaking=overtaking)
    result = run(arrivals([0, 1, 2], kind="aab"), queue, [fm.Process("a", 5), fm.Process("b", 1)])
    assert exits(result) == {1: 5, 3: third, 2: 10}


def test_each_entity_follows_its_own_itinerary_and_may_repeat_a_stop():
    hub = fm.Queue("hub", route=fm.Itinerary("stops", then="out"))
    saw, drill = fm.Process("saw", 2, servers=None), fm.Process("drill", 3, servers=None)
    source = arrivals([0, 0, 0], stops=[["saw", "drill", "saw"], ["drill"], []])
    result = fm.Model(source >> hub >> [saw, drill] >> hub, hub >> fm.Exit("out")).run(trace=True)
    assert exits(result) == {1: 2 + 3 + 2, 2: 3, 3: 0}
    assert (result["saw"].left, result["drill"].left) == (2, 2)


def test_on_enter_comes_before_the_time_is_drawn():
    desk = fm.Process(
        "desk", lambda entity: entity["work"], on_enter=lambda e: e.__setitem__("work", 4)
    )
    assert done(run(arrivals([1], work=[9]), desk), "desk") == {1: 5}


def test_on_leave_comes_before_the_pull_and_the_pull_before_the_next_on_enter():
    calls = []

    def log(what):
        return lambda entity: calls.append((entity.now, what, entity.id))

    desk = fm.Process("desk", 2, on_enter=log("enter desk"), on_leave=log("leave desk"))
    run(arrivals([0, 1]), desk, fm.Queue("hall", on_enter=log("enter hall")))
    assert calls[1:4] == [(2, "leave desk", 1), (2, "enter desk", 2), (2, "enter hall", 1)]


def test_on_leave_is_called_for_an_entity_that_is_lost():
    left = []
    queue = fm.Queue("line", patience=1, on_leave=lambda e: left.append((e.id, e.now)))
    run(arrivals([0, 2]), queue, fm.Process("desk", 9))
    assert left == [(1, 0), (2, 3)]


def test_an_error_in_a_hook_names_the_component_the_entity_and_the_time():
    desk = fm.Process("desk", 2, on_leave=lambda entity: entity["colour"])
    with pytest.raises(fm.ModelError, match=r'"desk": on_leave for entity 1 at time 3.*"colour"'):
        run(arrivals([1]), desk)


def test_tables_split_by_attribute():
    # One desk, all there at 0: a takes 0-1, b 1-4, a 4-5.
    desk = fm.Process("desk", fm.By("kind", {"a": 1, "b": 3}))
    result = run(arrivals([0, 0, 0], kind="aba"), fm.Queue("line"), desk)
    table = result.summary(by="kind")
    assert table.loc["system", "mean_residence"].to_dict() == {"a": 3, "b": 4}
    assert table.loc["line", "mean_wait"].to_dict() == {"a": 2, "b": 1}
    assert table.loc["desk", "mean_count"].to_dict() == {"a": 2 / 5, "b": 3 / 5}
    periods = result.by_period(2.5, by="kind")
    left = periods.groupby("kind")["left"].apply(list).to_dict()
    assert left == {"a": [1, 0, 1], "b": [0, 1, 0]}


def test_a_group_counts_a_queue_and_its_desk_as_one_stay():
    # In the group from 0 to 2, 1 to 4 and 2 to 6; the walk after it is outside.
    chain = arrivals([0, 1, 2]) >> fm.Queue("line") >> fm.Process("desk", 2)
    chain = chain >> fm.Process("walk", 4, servers=None) >> fm.Exit("out")
    result = fm.Model(chain, groups={"check": ["line", "desk"]}).run(trace=True)
    assert entered(result, "walk") == {1: 2, 2: 4, 3: 6}
    check = result["check"]
    assert (check.entered, check.mean_residence, check.mean_wait) == (3, 3, 1)
    assert (check.mean_count, check.max_count) == (9 / 10, 2)


@pytest.mark.parametrize(
    ("attributes", "message"),
    [({"kind": ["c"]}, "\"kind\" is 'c'"), ({}, '"kind" is not set')],
)
def test_by_without_a_case_says_what_the_entity_had(attributes, message):
    model = line(arrivals([3], **attributes), fm.Process("desk", fm.By("kind", {"a": 1})))
    with pytest.raises(fm.ModelError, match=f'"desk": time for entity 1 at time 3: .*{message}'):
        model.run()


def test_an_itinerary_that_runs_out_asks_for_then():
    with pytest.raises(fm.ModelError, match=r"no stop left.*then="):
        run(arrivals([0], stops=[[]]), fm.Queue("hub", route=fm.Itinerary("stops")))


@pytest.mark.parametrize("trace", [False, True])
def test_a_hook_on_a_path_sees_the_server_that_the_entity_walks_to(trace):
    seen = []
    path = fm.Path("walk", length=1, speed=1, on_enter=lambda entity: seen.append(entity.server))
    line(arrivals([0]), path, fm.Process("desk", 1)).run(trace=trace)
    assert seen == [1]
