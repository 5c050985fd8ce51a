"""Random networks with staff, shifts, breakdowns, patience, batches and belts, under audit."""

import functools
from collections import Counter
from dataclasses import asdict

import pytest

import flowmodel as fm
from tests.cases import build_model
from tests.operations.audit import Audit, drive
from tests.operations.jobs import events, events_and_jobs
from tests.operations.ledger import SHARES, all_figures, outcome
from tests.operations.networks import (
    LAST_ARRIVAL,
    LAST_SHIFT,
    LONGEST_CYCLE,
    build,
    random_network,
)
from tests.operations.seeds import FEW, each_seed
from tests.oracle import reference
from tests.oracle.networks import HORIZON, random_case

#: How long a run with entities left in it is watched, to see that none of them moves again.
AFTERMATH = 150


def check_end(result, network):
    last_change = max(event[0] for event in events(result) if event[2] != "member")
    if result.end == last_change:
        return
    # With entities left, it may have waited in vain for a gap on a belt, a shift or a repair.
    assert result.system.inside and result.end > last_change
    if result.end - last_change > max(spec.spacing for spec in network.specs.values()):
        assert result.snapshot.notes[-1].time == result.end
        assert result.end <= max(last_change, LAST_SHIFT) + LONGEST_CYCLE


@functools.lru_cache(len(FEW))
def audited(seed):
    """Run a network to its end, then again step by step and for longer, under audit."""
    network = random_network(seed)
    model = build(network)
    whole, ring = outcome(model.run, seed=seed, trace=True)
    # Between whole times, so as not to stop at the timer that comes just before a change of shift.
    horizon = max(whole.end, LAST_ARRIVAL) + (AFTERMATH if whole.system.inside else 0) + 0.5
    sim = model.start(seed=seed, trace=True)
    instants = drive(sim, network, horizon)
    stepped, audit = sim.result(), Audit(network)
    audit.check(stepped, instants)

    fm.assert_same_trace(whole.trace, stepped.trace)
    made = sum(len(spec.at) * spec.group for spec in network.specs.values() if spec.at)
    assert (whole.system.entered, whole.system.inside) == (made, len(audit.visits))
    assert whole.system.left + whole.system.lost == len(audit.gone)
    check_end(whole, network)
    waited = Counter()
    for entity, name, time in stepped.waits()[["entity", "component", "time"]].to_numpy():
        waited[entity, name] += time
    assert waited == audit.waited
    for name, times in audit.server_time.items():
        assert (stepped[name].on_duty, stepped[name].overtime) == (sum(times), audit.overtime[name])
        if sum(times):
            shares = [getattr(stepped[name], share) for share in SHARES]
            assert shares == pytest.approx([time / sum(times) for time in times])
    assert ring or not audit.blocked_for_good(), "a deadlock was missed"
    assert all(audit.awaited(name) for name in ring)
    ending = "deadlock" if ring else "stranded" if audit.visits else "all left"
    return audit.seen + Counter([ending])


@each_seed
def test_nothing_is_lost_duplicated_overfilled_or_left_waiting(seed):
    audited(seed)


def test_the_networks_exercise_every_feature():
    seen = sum(map(audited, range(100)), Counter())
    expected = [
        *("all left", "deadlock", "stranded", "overtaken", "own component", "setup"),
        *("reneged elsewhere", "balked elsewhere", "lost in Queue", "lost in Inspector"),
        *("serving then paused", "serving then down", "serving then reserved", "setup then down"),
        *("reserved then paused", "reserved then down", "paused then serving"),
        *(
            "server overtime",
            "staff overtime",
            "walked up to a closed desk",
            "blocked after its shift",
        ),
        *("held for staff", "staff went by rank", "passed a head that wants another link"),
        *("belt held, accumulating=True", "belt held, accumulating=False"),
        *("batch served", "batch timed out", "batch of batches", "unbatched"),
    ]
    assert [feature for feature in expected if not seen[feature]] == []


def first_deadlock(seed):
    """A network with a loop, run until it first reports a ring: its simulation, result and ring."""
    network = random_network(seed)
    if any(spec.route == "loop" for spec in network.specs.values()):
        sim = build(network).start(seed=seed)
        for until in range(1, 60):
            result, ring = outcome(sim.run, until)
            if ring:
                return sim, result, ring
    return None


def test_a_ring_that_is_called_a_deadlock_never_moves_again():
    deadlocks = {seed: found for seed in FEW if (found := first_deadlock(seed))}
    assert len(deadlocks) >= 4
    for seed, (sim, before, ring) in deadlocks.items():
        after, ring_after = outcome(sim.run, before.end + AFTERMATH)
        assert ring_after and after.end == before.end + AFTERMATH, seed
        for name in ring:
            assert after[name].inside >= before[name].inside > 0, seed
            assert after[name].left == before[name].left, seed


@each_seed
def test_figures_agree_however_they_are_kept(seed):
    if seed % 4 > 1:
        return
    # Tenths do not add up exactly, so these runs also meet times that almost tie.
    unit = (1, 0.1)[seed % 2]
    model = build(random_network(seed), unit)
    settings = {"until": 33 * unit, "warmup": seed % 3 * 4 * unit, "seed": seed}
    result = outcome(model.run, **settings)[0]
    figures = all_figures(result)
    for other in ({"record": False}, {"trace": True}):
        assert all_figures(outcome(model.run, **settings, **other)[0]) == figures

    for name in [*model.components, *model.pools]:
        totals = asdict(result[name])
        from_visits = result.stays(name).figures(name, totals["kind"], result.start, result.end)
        shares = [totals.pop(share) for share in SHARES]
        del totals["on_duty"], totals["overtime"], totals["failures"]
        del totals["oee"], totals["breaks"]
        assert totals == pytest.approx({k: asdict(from_visits)[k] for k in totals}, nan_ok=True)
        if name in model.pools or getattr(model[name], "servers", None):
            assert sum(shares) == pytest.approx(1)
            assert all(0 <= share <= 1 for share in shares)


@each_seed
def test_rounding_neither_strands_an_entity_nor_shortens_its_service(seed):
    network = random_network(seed)
    model = build(network, unit=0.1)
    whole = outcome(model.run, seed=seed, trace=True)[0]
    longer = outcome(model.run, whole.end + AFTERMATH * 0.1, seed=seed, trace=True)[0]
    fm.assert_same_trace(whole.trace, longer.trace)
    served, began = Counter(), {}
    for time, name, kind, entity, state in events_and_jobs(whole):
        if kind == "job":
            served[entity] += time - began.pop(entity, time)
            if state == "serving":
                began[entity] = time
            elif state == "blocked":
                due = network.specs[name].time_for(entity) * 0.1
                assert served.pop(entity) == pytest.approx(due, abs=1e-12)


def same_visits_however_driven(model, **settings):
    """Servers have numbers only in a run that is traced or that the user can reach into."""
    until = settings.pop("until", None)
    plain = outcome(model.run, until, **settings)[0]
    for run in (functools.partial(model.run, trace=True, **settings), model.start(**settings).run):
        other = outcome(run, until)[0]
        assert other.visits().equals(plain.visits())
        assert other.waits().equals(plain.waits())
        assert all_figures(other) == all_figures(plain)


@pytest.mark.parametrize("name", reference.NAMES)
def test_numbered_servers_change_no_visit_of_a_reference_model(name):
    case = reference.read_case(name)
    same_visits_however_driven(build_model(case), draws=case["draws"])


@each_seed
def test_numbered_servers_change_no_visit_of_a_random_network(seed):
    if seed % 6 == 3:
        same_visits_however_driven(build(random_network(seed)), seed=seed)
    if seed % 12 == 0:
        case = random_case(seed)
        same_visits_however_driven(build_model(case), until=HORIZON, draws=case["draws"])
