"""What is wrong with a floor, or with a model on one, is refused by name before the run."""

import pandas as pd
import pytest

import flowmodel as fm
from tests.floor.paper import job, line, walker

AB = {"a": (0, 0), "b": (10, 0)}


def pool(**arguments):
    return fm.Pool("crew", 1, **{"speed": 1, "home": "a"} | arguments)


def through(*stops, floor=None):
    chain = fm.Arrivals("in", fm.At([0]))
    for stop in stops:
        chain >>= stop
    return fm.Model(chain >> fm.Exit("out"), floor=floor or line(10, 10))


def stand(name, at=None):
    return fm.Queue(name, at=at)


def walk(name="walk"):
    return fm.Move(name, speed=1)


ONE_WAY, TABLE = line(10, one_way=True), fm.Floor(distances={("a", "b"): 1, ("b", "c"): 1})

REFUSED = {
    'Way "a-z": the floor has no node "z"': lambda: fm.Floor(AB, [fm.Way("a", "z")]),
    'Queue "q": at: the floor has no node "z"': lambda: through(stand("q", "z")),
    'Pool "crew": home: the floor has no node "z"': lambda: fm.Model(
        job("a", [0], 1, pool(home="z")), floor=line(1)
    ),
    'distances: the floor has no node "z"': lambda: fm.Floor(AB, distances={("a", "z"): 1}),
    'Move "b to a" may have to go from "b" to "a", but no route': lambda: fm.Model(
        walker("b", "a"), floor=ONE_WAY
    ),
    'Pool "crew" may have to go from "b" to "a", but no route': lambda: fm.Model(
        walker(needs={pool(): 1}), floor=ONE_WAY
    ),
    'Pool "crew" may have to go from "b" to "a"': lambda: fm.Model(
        job("b", [0], 1, pool(go_home=True)), floor=ONE_WAY
    ),
    'Add ("a", "c") to the floor\'s distances': lambda: fm.Model(walker("a", "c"), floor=TABLE),
    'Queue "mid" could stand at "a", with "one", or at "b", with "two"': lambda: through(
        stand("one", "a"), stand("mid"), stand("two", "b")
    ),
    'Queue "q" stands at no node, but Move "walk"': lambda: through(
        stand("one", "a"), walk(), stand("q")
    ),
    'Process "job" stands at no node, but Pool "crew"': lambda: fm.Model(
        job(None, [0], 1, pool(), name="job"), floor=line(1)
    ),
    'Move "m" has neither a speed nor a carrier': lambda: through(
        stand("one", "a"), fm.Move("m"), stand("two", "b")
    ),
    'Move "a to b" has neither a speed nor a carrier': lambda: fm.Model(
        walker(needs={fm.Pool("chairs", 1): 1}), floor=line(1)
    ),
    'Move "walk" is linked straight to Move "on"': lambda: through(
        stand("one", "a"), walk(), walk("on"), stand("two", "b")
    ),
    'Move "walk" is linked straight to Path "p"': lambda: through(
        stand("one", "a"), fm.Path("p", length=1, speed=1), walk(), stand("two", "b")
    ),
    'Move "m" stands at no node': lambda: fm.Move("m", speed=1, at="a"),
    'Move "m": speed must be a finite number above 0': lambda: fm.Move("m", speed=0),
    'Move "m": acceleration must': lambda: fm.Move("m", speed=1, acceleration=-1),
    'Move "m": unload must': lambda: fm.Move("m", speed=1, unload=-1),
    'Move "m": priority decides': lambda: fm.Move("m", speed=1, priority=1),
    'Move "m": each key of needs': lambda: fm.Move("m", needs={"crew": 1}),
    'Arrivals "a to b: in" needs a floor': lambda: fm.Model(walker()),
    'Pool "crew" needs a floor': lambda: fm.Model(job(None, [0], 1, pool())),
    "Model: floor must be a Floor": lambda: fm.Model(walker(), floor=AB),
    'Pool "crew": home must be': lambda: pool(home=None),
    'Pool "crew": speed must': lambda: pool(speed=-1),
    "are for members who move": lambda: pool(speed=None),
    'Way "a-a" has "a" at both ends': lambda: fm.Way("a", "a"),
    'Way "a-b": capacity must': lambda: fm.Way("a", "b", capacity=0),
    'Way "a-b": length must': lambda: fm.Way("a", "b", length=0),
    'Way "a-b": its ends are 0 apart': lambda: line(0),
    'Way "a-b": the name is repeated': lambda: fm.Floor(AB, [fm.Way("a", "b"), fm.Way("a", "b")]),
    'Way "q": the name is repeated; Queue "q"': lambda: through(
        stand("q"), floor=line(1, name="q")
    ),
    "Floor: nodes must be a dict": lambda: fm.Floor(),
    'Floor: node "a" must be a point': lambda: fm.Floor({"a": 3}),
    "Floor: each way must be a Way": lambda: fm.Floor(AB, [("a", "b")]),
    "both ways and distances": lambda: fm.Floor(AB, [fm.Way("a", "b")], distances={("a", "b"): 1}),
    'the distance from "a" to "b" must': lambda: fm.Floor(
        distances=pd.DataFrame({"b": ["far"]}, ["a"])
    ),
    "cannot be read": lambda: fm.Floor(AB, picture=__file__),
    "Give picture= too": lambda: fm.Floor(AB, extent=(0, 1, 0, 1)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusal_names_the_place_and_the_fault(message):
    with pytest.raises(fm.ModelError) as raised:
        REFUSED[message]()
    assert message in str(raised.value)


def test_components_stand_with_their_neighbours_as_far_as_a_move():
    model = through(stand("one"), stand("two", "a"), walk(), stand("three"), stand("four", "c"))
    at_a, at_c = dict.fromkeys(["in", "one", "two"], "a"), dict.fromkeys(["three", "four"], "c")
    assert model.network.stands == at_a | at_c | {"out": "c"}


def test_a_shared_exit_or_a_conveyor_may_lie_between_two_nodes():
    bays = [stand("one", "a") >> stand("after one"), stand("two", "b")]
    assert through(bays).network.stands["after one"] == "a"
    belt = fm.Conveyor("belt", length=1, speed=1, spacing=1)
    assert (
        through(stand("one", "a"), belt, stand("q"), stand("two", "b")).network.stands["q"] == "b"
    )


def test_a_point_is_still_a_place_in_the_diagram():
    model = through(stand("one", "a"), stand("drawn", (3, 4)))
    assert (model["drawn"].at, model.network.stands["drawn"]) == ((3, 4), "a")


def test_a_drawn_speed_that_is_not_positive_names_its_entity():
    with pytest.raises(fm.ModelError, match=r'Move "a to b": speed.*entity 1.*above 0'):
        fm.Model(walker(speed=lambda entity: 0), floor=line(1)).run()
