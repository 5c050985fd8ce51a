"""Split and Join: an entity whose pieces go their own ways, and come together again."""

import pytest

import flowmodel as fm
from tests.operations.paper import arrivals, delay, entered, leaving, line, opens_at, run


def is_balanced(figures):
    came = figures.inside_at_start + figures.entered
    return came == figures.left + figures.lost + figures.consumed + figures.inside


def orders(*times):
    return line(
        arrivals(times),
        fm.Split("split"),
        [fm.Process("pick", 1), fm.Process("bill", 5)],
        fm.Join("join"),
    )


def test_two_orders_are_split_over_single_servers_and_joined():
    result = orders(0, 0).run()
    assert leaving(result) == [5, 10]
    assert (result.system.entered, result.system.left, result.system.max_count) == (2, 2, 2)
    assert (result["pick"].left, result["bill"].left, result["out"].entered) == (2, 2, 2)
    assert (result["join"].consumed, result["join"].left, result["split"].left) == (4, 2, 4)


@pytest.mark.parametrize("record", [True, False])
@pytest.mark.parametrize(("warmup", "until"), [(0, 3), (2, 7), (6, 20)])
def test_the_counts_balance_at_any_time(warmup, until, record):
    result = orders(0, 0, 1).run(until, warmup=warmup, record=record)
    assert [name for name in result.names if not is_balanced(result[name])] == []
    inside = {3: 3, 7: 2, 20: 0}[until]
    assert (result.system.inside, result.system.consumed) == (inside, 0)
    assert result.system.mean_count == pytest.approx({3: 8 / 3, 7: 13 / 5, 20: 13 / 14}[until])


def test_a_parents_wait_is_that_of_its_last_piece_and_early_pieces_wait_for_its_branch():
    result = orders(0, 0).run()
    assert list(result.entities()["wait"]) == [0, 5]
    in_join = result.waits().query("component == 'join'")
    assert in_join[["cause", "start", "time"]].to_numpy().tolist() == [
        ["bill", 1, 4],
        ["bill", 2, 8],
    ]


def test_a_piece_has_its_own_id_and_reads_its_parents_attributes_until_it_sets_its_own():
    seen = []

    def paint(piece):
        before = piece["colour"]
        piece["colour"] = f"{before} {piece.id}"
        seen.append((piece.id, piece.parent.id, before, piece.get("colour"), "colour" in piece))

    steps = fm.Split("split", 2), delay(1, on_enter=paint), fm.Join("join")
    result = run(arrivals([0], colour=["red"]), *steps)
    assert seen == [(2, 1, "red", "red 2", True), (3, 1, "red", "red 3", True)]
    assert list(result.entities()["colour"]) == ["red"]


def test_a_piece_can_report_to_its_parent_and_sees_what_the_others_reported():
    def report(piece):
        piece.parent["found"] = piece["found"] + 1

    steps = fm.Split("split", 3), fm.Process("test", 1, on_leave=report), fm.Join("join")
    assert list(run(arrivals([0], found=[0]), *steps).entities()["found"]) == [3]


def test_tables_split_the_visits_of_pieces_by_their_parents_attributes():
    steps = fm.Split("split", 2), delay(fm.By("kind", {"a": 1, "b": 3})), fm.Join("join")
    table = run(arrivals([0, 0], kind="ab"), *steps).summary(by="kind")
    assert table.loc["stay", "mean_residence"].to_dict() == {"a": 1, "b": 3}
    assert table.loc["stay", "left"].to_dict() == {"a": 2, "b": 2}


@pytest.mark.parametrize(
    ("pieces", "counts"),
    [
        (2, (4, 4)),
        (fm.By("size", {1: 1, 3: 2}), (3, 3)),
        (lambda order: order["size"], (4, 4)),
        ({"a": 2, "b": lambda order: order["size"] - 1}, (4, 2)),
        ({"a": 1, "b": 0}, (2, 0)),
    ],
)
def test_the_number_of_pieces_may_depend_on_the_entity_and_the_link(pieces, counts):
    branches = [delay(1, "a"), delay(2, "b")]
    result = run(
        arrivals([0, 0], size=[1, 3]), fm.Split("split", pieces), branches, fm.Join("join")
    )
    assert ((result["a"].entered, result["b"].entered), result.system.left) == (counts, 2)


def test_an_entity_that_would_have_no_pieces_is_refused():
    split = fm.Split("split", lambda order: order["lines"])
    with pytest.raises(fm.ModelError, match='"split" at time 1: entity 3 would have no pieces'):
        run(arrivals([0, 1], lines=[1, 0]), split, delay(2), fm.Join("join"))


def test_a_piece_whose_link_is_closed_holds_up_no_other_link():
    branches = [opens_at(9), delay(1)]
    result = run(arrivals([0, 1]), fm.Split("split"), branches, fm.Join("join"))
    assert sorted(entered(result, "stay").values()) == [0, 1]
    assert leaving(result) == [9, 9]


def test_splits_nest():
    inner = fm.Split("cartons", 3) >> fm.Process("fill", 1) >> fm.Join("pallet")
    steps = fm.Split("order"), [inner, delay(2, "papers")], fm.Join("shipment")
    result = run(arrivals([0, 0]), *steps)
    assert (leaving(result), result["pallet"].left, result.system.entered) == ([3, 6], 2, 2)


def test_orders_that_overtake_each_other_are_joined_with_their_own_pieces():
    branches = [
        delay(fm.By("kind", {"a": 9, "b": 1}), "x"),
        delay(fm.By("kind", {"a": 1, "b": 2}), "y"),
    ]
    assert leaving(
        run(arrivals([0, 1], kind="ab"), fm.Split("split"), branches, fm.Join("join"))
    ) == [9, 3]


def test_a_join_does_not_wait_for_a_piece_that_has_left_the_system():
    join, out = fm.Join("join"), fm.Exit("out")
    gives_up = fm.Queue("line", patience=4) >> opens_at(99)
    model = fm.Model(arrivals([0]) >> fm.Split("split") >> [delay(1), gives_up] >> join >> out)
    result = model.run()
    assert (leaving(result), result.system.left, result.system.lost) == ([4], 1, 0)


def test_a_parent_that_is_not_joined_leaves_with_its_last_piece():
    result = run(arrivals([0]), fm.Split("split"), [delay(1, "a"), delay(4, "b")])
    assert (leaving(result), result.system.left, result.system.mean_count) == ([4], 1, 1)
    assert all(is_balanced(result[name]) for name in result.names)


@pytest.mark.parametrize(("scrapped_at", "outcome"), [(1, "left"), (9, "lost")])
def test_a_parent_that_is_not_joined_leaves_as_its_last_piece_does(scrapped_at, outcome):
    branches = [
        delay(5, "a") >> fm.Exit("out"),
        delay(scrapped_at, "b") >> fm.Exit("scrap", lost=True),
    ]
    result = fm.Model(arrivals([0]) >> fm.Split("split") >> branches).run()
    assert list(result.entities()["outcome"]) == [outcome]


def test_an_entity_that_is_no_piece_passes_through_a_join():
    join = fm.Join("join")
    model = fm.Model(
        arrivals([0]) >> fm.Split("split", 2) >> delay(5) >> join >> fm.Exit("out"),
        arrivals([1], "whole") >> join,
    )
    assert leaving(model.run()) == [5, 1]


def test_a_joined_parent_waits_in_the_join_until_it_can_go_on():
    result = run(arrivals([0]), fm.Split("split", 2), delay(1), fm.Join("join"), opens_at(4))
    assert (leaving(result), list(result.entities()["wait"])) == ([4], [3])


def test_a_batch_is_split_and_joined_as_one():
    steps = fm.Batch("tray", size=2), fm.Split("split", 3), fm.Process("test", 1), fm.Join("join")
    result = run(arrivals([0, 1]), *steps, fm.Unbatch("unload"), fm.Process("wrap", 1))
    assert (leaving(result), result["test"].left) == ([5, 6], 3)
    assert all(is_balanced(result[name]) for name in result.names)


def test_pieces_of_different_parents_can_be_batched_on_their_way():
    steps = fm.Split("split", 3), fm.Batch("tray", size=2), delay(1), fm.Unbatch("unload")
    assert leaving(run(arrivals([0, 5]), *steps, fm.Join("join"))) == [6, 6]


def test_pieces_of_one_parent_that_come_to_different_joins_are_refused():
    branches = [delay(1, "a") >> fm.Join("one"), delay(2, "b") >> fm.Join("other")]
    with pytest.raises(fm.ModelError, match=r'(?=.*"one")(?=.*"other")'):
        run(arrivals([0]), fm.Split("split"), branches)


def test_a_piece_that_holds_what_its_sibling_needs_is_a_deadlock():
    rig = fm.Pool("rig", 1)
    steps = fm.Split("split", 2), fm.Seize("mount", {rig: 1}), delay(1), fm.Join("join")
    with pytest.raises(fm.DeadlockError, match=r'(?s)(?=.*"rig")(?=.*"join")'):
        run(arrivals([0]), *steps, fm.Release("free"))


def test_a_parent_that_holds_what_its_piece_needs_is_a_deadlock():
    rig = fm.Pool("rig", 1)
    steps = fm.Seize("mount", {rig: 1}), fm.Split("split"), fm.Process("test", 1, needs={rig: 1})
    with pytest.raises(fm.DeadlockError, match='"rig"'):
        run(arrivals([0]), *steps, fm.Join("join"))


def test_a_group_counts_an_order_from_its_split_to_its_join():
    model = orders(0, 0)
    grouped = fm.Model(
        *(model[a] >> model[b] for a, b in model.links),
        groups={"office": ["split", "pick", "bill", "join"]},
    )
    figures = grouped.run()["office"]
    assert is_balanced(figures)
    assert (figures.left, figures.mean_residence) == (2, 7.5)


def test_replace_reaches_the_number_of_pieces():
    assert leaving(orders(0).replace("split", pieces=3).run()) == [15]


def test_the_pieces_of_a_batched_piece_that_delayed_nobody_are_left_out_of_the_waits_by_cause():
    out, first, second = fm.Exit("out"), fm.Split("first"), fm.Split("second", pieces=2)
    quick = fm.Batch("box", size=1) >> second >> fm.Queue("line") >> fm.Process("quick", 1)
    source = fm.Arrivals("in", fm.At([0]))
    result = fm.Model(source >> first >> [quick, fm.Process("slow", 10)] >> out).run()
    assert result.system.mean_wait == sum(result.snapshot.time_waited.values()) == 0
