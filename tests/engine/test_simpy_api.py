"""A user's own SimPy process at the model's resources and stores."""

import random

import pytest
import simpy

import flowmodel as fm
from tests.operations.ledger import outcome
from tests.operations.networks import build, random_network
from tests.operations.paper import arrivals, entered, exits, line, opens_at, shares, task
from tests.operations.seeds import each_seed

#: One server or member, in each of the ways that a model can have one.
ONE_OF = {
    "pool": lambda time: task("care", time, fm.Pool("desk", 1)),
    "pool on shifts": lambda time: task("care", time, fm.Pool("desk", fm.Shifts({0: 1, 99: 2}))),
    "plain": lambda time: fm.Process("desk", time),
    "shifts": lambda time: fm.Process("desk", time, servers=fm.Shifts({0: 1, 99: 2})),
    "failures": lambda time: fm.Process("desk", time, failures=fm.Failures(99, 1)),
    "setup": lambda time: fm.Process("desk", time, setup=fm.Setup("kind", 9)),
}


@pytest.fixture(params=ONE_OF)
def shop(request):
    """Starts a model with these arrivals, in which "desk" serves each for 4."""

    def start(*times):
        source = arrivals(times, kind="a" * len(times))
        return line(source, fm.Queue("line"), ONE_OF[request.param](4)).start(trace=True)

    return start


def at(sim, time):
    """Runs the generator below as a process from this time. Its ``value`` is what it returns."""

    def process(steps):
        yield sim.env.timeout(time)
        return (yield from steps())

    return lambda steps: sim.env.process(process(steps))


def borrow(sim, time, length, name="desk"):
    """A process that asks at ``time``, keeps its turn for ``length``, and returns when it began."""

    @at(sim, time)
    def process():
        with sim[name].resource.request() as turn:
            yield turn
            yield sim.env.timeout(length)
        return turn.usage_since

    return process


def test_a_request_waits_its_turn_among_the_entities_and_counts_in_the_figures(shop):
    # 1 takes 0-4 and 2 4-8. The user, who came before 3, takes 8-10.
    sim = shop(0, 1, 3)
    user = borrow(sim, 2, 2)
    result = sim.run(20)
    assert (user.value, exits(result)) == (8, {1: 4, 2: 8, 3: 14})
    assert shares(result, "desk", 20) == {"utilization": 14, "idle": 6}
    assert (result.system.entered, len(result.entities()), result["line"].mean_wait) == (
        3,
        3,
        10 / 3,
    )


def test_an_entity_that_has_waited_as_long_as_a_request_goes_first(shop):
    sim = shop(0, 1)
    user = borrow(sim, 1, 2)
    assert (exits(sim.run()), user.value) == ({1: 4, 2: 8}, 8)


def test_requests_that_tie_go_in_the_order_made(shop):
    sim = shop(0)
    users = [borrow(sim, 1, 2) for _ in range(3)]
    sim.run()
    assert [user.value for user in users] == [4, 6, 8]


def test_users_and_queue_show_requests_and_entities_alike(shop):
    sim = shop(1, 3)
    resource = sim["desk"].resource
    first = resource.request()
    sim.run(2)
    second = resource.request()
    sim.run(4)
    one, two = sim["line"].store.items
    assert (resource.users, resource.count, resource.queue) == ([first], 1, [one, second, two])
    resource.release(first)
    assert (resource.users, resource.queue, len(resource.queue)) == ([one], [second, two], 2)


def test_the_queue_of_a_resource_has_all_who_are_bound_for_it():
    source = arrivals([0] * 5, kind="aabab")
    desks = [fm.Process(name, 4) for name in "ab"]
    waiting = fm.Queue("line", route=fm.By("kind", {"a": "a", "b": "b"}))
    sim = fm.Model(source >> waiting >> desks >> fm.Exit("out")).start()
    sim.run(1)
    assert [[each.id for each in sim[name].resource.queue] for name in "ab"] == [[2, 4], [5]]


def test_reading_the_queue_of_a_resource_does_not_ask_the_route():
    def choose(entity):
        asked.append(entity.id)
        return "a"

    asked, desks = [], [fm.Process(name, 4) for name in "ab"]
    waiting = fm.Queue("line", order="lifo", overtaking=False, route=fm.Choose(choose))
    sim = fm.Model(arrivals([0, 0]) >> waiting >> desks >> fm.Exit("out")).start()
    while sim.env.peek() == 0:
        sim.env.step()
        list(sim["a"].resource.queue)
    assert asked == [2, 1]


def test_a_request_that_loses_to_a_timeout_takes_nothing_later(shop):
    sim = shop(0, 2)

    @at(sim, 1)
    def impatient():
        with sim["desk"].resource.request() as turn:
            return turn in (yield turn | sim.env.timeout(2))

    assert (exits(sim.run()), impatient.value) == ({1: 4, 2: 8}, False)
    assert (sim["desk"].resource.count, sim["desk"].resource.queue) == (0, [])


def test_a_request_that_is_granted_as_its_timeout_ends_is_given_back(shop):
    sim = shop(0, 2)

    @at(sim, 1)
    def impatient():
        with sim["desk"].resource.request() as turn:
            yield turn | sim.env.timeout(3)

    assert exits(sim.run()) == {1: 4, 2: 8}


def test_a_cancelled_request_leaves_the_queue(shop):
    sim = shop(0, 2)
    sim.run(1)
    turn = sim["desk"].resource.request()
    turn.cancel()
    turn.cancel()
    assert (exits(sim.run()), turn.triggered) == ({1: 4, 2: 8}, False)


def test_an_interrupted_user_gives_back_its_turn(shop):
    sim = shop(1)
    user = borrow(sim, 0, 50)
    user.defused = True
    sim.jump(3, user.interrupt)
    assert exits(sim.run(20)) == {1: 7}


def test_releasing_twice_frees_only_one(shop):
    sim = shop(1, 1, 1)
    resource = sim["desk"].resource
    turn = resource.request()
    sim.run(2)
    released = [resource.release(turn), resource.release(turn)]
    assert exits(sim.run()) == {1: 6, 2: 10, 3: 14}
    assert all(event.processed for event in released)


def test_a_request_that_is_never_released_strands_those_behind_it(shop):
    sim = shop(1)
    sim["desk"].resource.request()
    result = sim.run(50)
    assert (result.system.inside, result["desk"].utilization, result.snapshot.deadlock) == (
        1,
        1,
        (),
    )


def test_a_request_in_a_hook_takes_effect_after_the_hand_over(shop):
    # As 1 leaves the line it has the desk, and 2 has not come yet.
    model, turns = shop(0, 1).result().model, []

    def ask(entity):
        turns.append(sim["desk"].resource.request())
        turns[-1].callbacks.append(lambda turn: sim.advance(1, lambda: turn.resource.release(turn)))

    sim = model.replace("line", on_leave=ask).start(trace=True)
    assert exits(sim.run()) == {1: 4, 2: 9}
    assert [turn.usage_since for turn in turns] == [4, 9]


def test_a_request_that_is_made_and_dropped_in_one_hook_takes_nothing(shop):
    def dither(entity):
        with sim["desk"].resource.request():
            pass

    sim = shop(0, 1).result().model.replace("line", on_enter=dither).start(trace=True)
    assert exits(sim.run()) == {1: 4, 2: 8}


def test_an_own_component_shares_a_server_with_the_model(shop):
    class Check(fm.Component):
        def run(self, here):
            while True:
                entity = yield here.take()
                with entity.sim["desk"].resource.request() as turn:
                    here.wait(entity, "desk")
                    yield turn
                    here.work(entity)
                    yield here.advance(1)
                here.release(entity)

    # 2 has waited since 1, so it has the desk 4-8 before 1 is checked, 8-9.
    model = shop(0, 1).result().model
    *others, last, _ = model.components.values()
    result = line(*others, last, Check("check")).run(trace=True)
    assert exits(result) == {1: 9, 2: 10}
    assert shares(result, "desk", 10) == {"utilization": 10}


@pytest.mark.parametrize("in_progress", ["finish", "pause"])
@pytest.mark.parametrize("kind", ["pool", "servers"])
def test_a_request_waits_for_the_shift_and_is_never_paused(kind, in_progress):
    days = fm.Shifts({5: 1, 8: 0}, cycle=24, in_progress=in_progress)
    desk = (
        task("care", 1, fm.Pool("desk", days)) if kind == "pool" else task("desk", 1, servers=days)
    )
    sim = line(arrivals([]), desk).start()
    first, second = borrow(sim, 0, 5), borrow(sim, 1, 1)
    result = sim.run()
    assert (first.value, second.value, result.end) == (5, 29, 30)
    assert (result["desk"].on_duty, result["desk"].overtime) == (6, 2)


def test_a_request_waits_for_a_repair():
    sim = line(arrivals([]), fm.Process("desk", 1, failures=fm.Failures(4, 3))).start()
    user = borrow(sim, 5, 1)
    assert (sim.run().end, user.value) == (8, 7)


def test_a_server_that_fails_while_it_is_lent_is_repaired_before_its_next_job():
    sim = line(arrivals([1]), fm.Process("desk", 1, failures=fm.Failures(4, 3))).start(trace=True)
    borrow(sim, 0, 5)
    result = sim.run()
    assert exits(result) == {1: 8}
    assert shares(result, "desk", 8) == {"utilization": 5, "down": 3}


def test_a_request_for_unlimited_servers_is_granted_at_once():
    sim = line(arrivals([0]), fm.Process("desk", 4, servers=None)).start(trace=True)
    user = borrow(sim, 1, 1)
    assert (exits(sim.run()), user.value) == ({1: 4}, 1)


def test_a_request_for_a_server_takes_none_of_its_staff():
    sim = line(arrivals([1]), task("desk", 1, fm.Pool("nurse", 1), servers=1)).start(trace=True)
    borrow(sim, 0, 3)
    assert shares(sim.run(), "nurse", 4) == {"utilization": 1, "idle": 3}


def test_a_job_with_a_lower_priority_passes_a_request_for_its_pool():
    sim = line(arrivals([0, 2]), task("care", 4, fm.Pool("desk", 1), priority=-1)).start()
    user = borrow(sim, 1, 1)
    sim.run()
    assert user.value == 8


def test_a_pools_figures_count_a_request_as_a_member_taken():
    sim = line(arrivals([0]), task("care", 4, fm.Pool("desk", 1))).start()
    borrow(sim, 1, 2)
    pool = sim.run()["desk"]
    assert (pool.left, pool.mean_wait, pool.mean_residence) == (2, 1.5, 3)


# Stores


def put(sim, time, name="line", **attributes):
    @at(sim, time)
    def process():
        entity = yield sim[name].store.put(attributes)
        return sim.now, entity.id

    return process


def get(sim, time, name="line"):
    @at(sim, time)
    def process():
        entity = yield sim[name].store.get()
        return sim.now, entity.id

    return process


def queue(times, **options):
    return line(arrivals(times), fm.Queue("line", **options), fm.Process("desk", 4)).start(
        trace=True
    )


def test_a_put_waits_for_a_place_and_only_then_creates_its_entity():
    sim = queue([0, 0], capacity=1)
    box = put(sim, 1, kind="box")
    assert sim.run(2).system.entered == 2
    result = sim.run()
    assert (box.value, exits(result)) == ((4, 3), {1: 4, 2: 8, 3: 12})
    last = result.entities().iloc[-1]
    assert (last["kind"], last["created"], last["wait"]) == ("box", 4, 4)
    assert (result["line"].entered, result["in"].left) == (3, 2)


def test_a_put_takes_its_turn_among_the_entities_that_wait_to_come_in():
    sim = queue([0, 0, 1, 3], capacity=1)
    box = put(sim, 2)
    assert (list(exits(sim.run())), box.value) == ([1, 2, 3, 5, 4], (8, 5))


def test_an_entity_that_was_put_shows_as_an_entity_in_a_resource():
    sim = queue([])
    puts = [sim["line"].store.put({}) for _ in range(2)]
    resource = sim["desk"].resource
    assert (resource.users, resource.queue) == ([puts[0].value], [puts[1].value])


def test_a_put_that_loses_to_a_timeout_creates_nothing():
    sim = queue([0, 0], capacity=1)

    @at(sim, 1)
    def impatient():
        with sim["line"].store.put({}) as placed:
            yield placed | sim.env.timeout(1)

    assert sim.run().system.entered == 2


def test_the_attributes_of_a_put_decide_its_place_in_the_order():
    source = arrivals([0, 0], level=[5, 5])
    ordered = fm.Queue("line", order=lambda entity: entity["level"])
    sim = line(source, ordered, fm.Process("desk", 4)).start(trace=True)
    put(sim, 1, level=0)
    sim.run(2)
    assert ([entity.id for entity in sim["line"].store.items], sim["line"].store.items[0].id) == (
        [3, 2],
        3,
    )
    assert list(exits(sim.run())) == [1, 3, 2]


class Hold(fm.Component):
    def run(self, here):
        while True:
            entity = yield here.take()
            yield here.advance(2)
            here.release(entity)


#: Each kind of store that a user may put into, and when the second of two put at 0 is ready there.
STORES = [
    (fm.Queue("store"), 0),
    (fm.Queue("store", transit=2, capacity=1), 2 + 2),
    (fm.Queue("store", order="lifo", patience=50, balk=5), 0),
    (fm.Entry("store"), 0),
    (fm.Conveyor("store", length=4, speed=1, spacing=1), 1 + 4),
    (fm.Batch("store", size=2), 0),
    (fm.Unbatch("store"), 0),
    (Hold("store", capacity=1), 2 + 2),
]


@pytest.mark.parametrize(("store", "ready"), STORES, ids=repr)
def test_each_kind_of_store_takes_a_put(store, ready):
    sim = line(arrivals([]), store).start(trace=True)
    for _ in range(2):
        sim["store"].store.put(None)
    result = sim.run()
    assert (exits(result)[2], result["store"].left, result.system.inside) == (ready, 2, 0)


@pytest.mark.parametrize(("store", "ready"), STORES, ids=repr)
def test_each_kind_of_store_gives_a_get_its_entities_once_they_are_ready(store, ready):
    sim = line(arrivals([0, 0]), store, opens_at(99)).start(trace=True)
    gets = [get(sim, 0, "store") for _ in range(1 if isinstance(store, fm.Batch) else 2)]
    result = sim.run(50)
    assert gets[-1].value[0] == ready
    assert (result.system.left, result["store"].left, result.system.inside) == (2, 2, 0)


def test_a_get_takes_the_head_out_as_having_left_and_frees_its_place():
    sim = queue([0, 0, 0], capacity=1)
    taken = get(sim, 1)
    result = sim.run()
    assert (taken.value, entered(result, "line")[3], exits(result)) == ((1, 2), 1, {1: 4, 3: 8})
    assert list(result.entities()["outcome"]) == ["left"] * 3
    assert (result.system.left, result.system.lost, result["out"].entered) == (3, 0, 2)


def test_a_get_that_waits_has_the_next_entity_before_a_free_desk_does():
    sim = queue([2, 2])
    taken = get(sim, 0)
    assert (exits(sim.run()), taken.value) == ({2: 6}, (2, 1))


def test_a_get_that_waits_has_the_next_entity_before_free_staff_do():
    sim = line(arrivals([2, 2]), fm.Queue("line"), task("care", 4, fm.Pool("nurse", 1))).start(
        trace=True
    )
    taken = get(sim, 0)
    assert (exits(sim.run()), taken.value) == ({2: 6}, (2, 1))


def test_a_get_that_waits_has_the_next_entity_of_a_queue_with_several_links():
    desks = [fm.Process("left", 4), fm.Process("right", 4)]
    sim = line(arrivals([2, 2]), fm.Queue("line"), desks).start(trace=True)
    taken = get(sim, 0)
    assert (exits(sim.run()), taken.value) == ({2: 6}, (2, 1))


def test_a_get_that_loses_to_a_timeout_swallows_nothing():
    sim = queue([5])

    @at(sim, 0)
    def impatient():
        with sim["line"].store.get() as got:
            yield got | sim.env.timeout(1)

    assert exits(sim.run()) == {1: 9}


def test_an_entity_that_was_got_does_not_give_up_later():
    sim = queue([0, 0], patience=3)
    get(sim, 1)
    assert sim.run()["line"].reneged == 0


def test_a_get_takes_the_head_of_those_that_wait_for_staff():
    sim = line(arrivals([0, 0, 0]), fm.Queue("line"), task("care", 4, fm.Pool("nurse", 1))).start(
        trace=True
    )
    taken = get(sim, 1)
    assert (exits(sim.run()), taken.value) == ({1: 4, 3: 8}, (1, 2))


def test_a_get_takes_from_those_that_wait_in_arrivals():
    sim = line(arrivals([0, 0, 0]), fm.Process("desk", 4)).start(trace=True)
    taken = get(sim, 1, "in")
    assert (exits(sim.run()), taken.value) == ({1: 4, 3: 8}, (1, 2))


def test_a_put_and_a_get_in_a_hook_take_effect_after_the_hand_over():
    def swap(entity):
        if entity.id == 2:
            entity.sim["line"].store.get()
            entity.sim["line"].store.put({"kind": "spare"})

    model = line(
        arrivals([0, 1]), fm.Queue("line", capacity=1, on_enter=swap), fm.Process("desk", 4)
    )
    result = model.run(trace=True)
    assert (exits(result), result.system.left) == ({1: 4, 3: 8}, 3)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda sim: sim["in"].store.put({}), '"in" takes no put'),
        (lambda sim: sim["walk"].store.put({}), '"walk" takes no put'),
        (lambda sim: sim["walk"].store.get(), '"walk" has no head'),
        (lambda sim: sim["out"].store.get(), "next_exit"),
        (lambda sim: sim["line"].store.put("box"), "attributes of a new entity.*got 'box'"),
        (lambda sim: sim["line"].store.put({3: "box"}), "got 3"),
    ],
)
def test_a_call_that_a_store_cannot_answer_is_refused_and_harms_nothing(use, message):
    walk = fm.Path("walk", length=1, speed=1)
    sim = line(arrivals([0]), fm.Queue("line"), walk).start(trace=True)
    with pytest.raises(fm.ModelError, match=message):
        use(sim)
    assert exits(sim.run()) == {1: 1}


def test_a_get_carries_entities_from_one_model_to_another_in_the_same_environment():
    env = simpy.Environment()
    source = arrivals([0, 1], kind="ab")
    works = line(source, fm.Process("make", 2), fm.Queue("yard"), opens_at(999)).start(env=env)
    shop = line(fm.Entry("door"), fm.Queue("shelf"), fm.Process("sell", 1)).start(env=env)

    def lorry():
        for _ in range(2):
            item = yield works["yard"].store.get()
            yield env.timeout(5)
            yield shop["shelf"].store.put({"kind": item["kind"]})

    env.process(lorry())
    env.run()
    sold = shop.result().entities()
    assert (list(sold["kind"]), list(sold["left"])) == (["a", "b"], [8, 13])
    assert (works.result().system.left, env.now) == (2, 13)


def meddle(sim, rng, network):
    """Make one call at a random place, and drop it if it takes too long."""
    yield sim.env.timeout(rng.randrange(30))
    name = rng.choice([*network.specs, *network.pools])
    kind = network.specs[name].kind if name in network.specs else "Pool"
    if kind in ("Pool", "Process"):
        call = sim[name].resource.request()
    elif kind in ("Path", "Exit"):
        return
    elif kind == "Arrivals" or rng.random() < 0.5:
        call = sim[name].store.get()
    else:
        call = sim[name].store.put({"kind": "a"})
    with call:
        yield call | sim.env.timeout(rng.randrange(9))
        if call.triggered:
            yield sim.env.timeout(rng.randrange(4))


@each_seed
def test_random_calls_lose_nothing_and_leave_nothing_behind(seed):
    network, rng = random_network(seed), random.Random(seed)
    sim = build(network).start(seed=seed, trace=seed % 2 == 0)
    for _ in range(12):
        sim.env.process(meddle(sim, rng, network))
    result = outcome(sim.run, 100)[0]
    assert result.system.inside == sum(sim[name].count for name in network.specs)
    stays = result.entities()
    assert list(stays["entity"]) == list(range(1, result.system.entered + 1))
    gone = stays.dropna(subset="left").set_index("entity")["wait"]
    waited = result.waits().groupby("entity")["time"].sum()
    assert list(waited.reindex(gone.index, fill_value=0)) == list(gone)
    for name in [*network.pools, *(n for n, s in network.specs.items() if s.kind == "Process")]:
        resource = sim[name].resource
        assert not any(isinstance(user, simpy.Event) for user in [*resource.users, *resource.queue])


@pytest.mark.parametrize("use", [lambda store: store.put({}), lambda store: store.get()])
def test_a_queue_that_holds_nobody_has_no_put_or_get(use):
    sim = line(arrivals([0]), fm.Queue("line", capacity=0), fm.Process("desk", 1)).start()
    with pytest.raises(fm.ModelError, match=r'Queue "line" (takes no put|has no head)'):
        use(sim["line"].store)


def test_a_request_at_a_process_with_no_limit_lets_nobody_in_without_staff():
    sim = line(arrivals([0, 0]), fm.Queue("line"), task("care", 5, fm.Pool("nurse", 1))).start(
        trace=True
    )

    def visitor():
        with sim["care"].resource.request() as turn:
            yield turn
            yield sim.env.timeout(2)

    sim.env.process(visitor())
    assert entered(sim.run(), "care") == {1: 0, 2: 5}
