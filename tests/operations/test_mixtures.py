"""Random models that mix every feature lose, double and strand nothing, however they are run.

To see the model behind a failure: ``print(plan_of(seed))``.
"""

import functools
import hashlib
import os
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path
from unittest import mock

import pytest

import flowmodel as fm
from flowmodel import limits
from tests.operations import ledger, networks
from tests.operations.ledger import all_figures, outcome
from tests.operations.mixtures import random_plan
from tests.operations.seeds import FEW, each_seed

pytestmark = pytest.mark.filterwarnings("ignore:.*(never seems to come|pile up)")

#: How long a run with entities left in it is watched, to see that none of them moves again.
AFTERMATH = 200


def unit_of(seed):
    """Tenths do not add up exactly, so those runs also meet times that almost tie."""
    return 0.1 if seed % 5 == 4 else 1


def plan_of(seed):
    return random_plan(seed, unit_of(seed))


@functools.lru_cache(len(FEW))
def whole_run(seed):
    plan = plan_of(seed)
    try:
        with mock.patch.object(limits, "TIMERS_WITHOUT_PROGRESS", 1000):
            return outcome(plan.build().run, seed=seed, trace=True)
    except fm.ModelError as error:
        # As where each shift takes up a job that then waits in vain for stock.
        if not (plan.may_strand and "never seems to come" in str(error)):
            raise
    return outcome(plan.build().run, 2 * AFTERMATH * unit_of(seed), seed=seed, trace=True)


def stepped_by_simpy(model, until, seed):
    sim = model.start(seed=seed, trace=True)
    while sim.env.peek() < until:
        sim.env.step()
    return outcome(sim.run, until)[0]


@each_seed
def test_nothing_is_lost_doubled_or_stranded_and_simpys_own_step_gives_the_same_trace(seed):
    plan, (result, ring) = plan_of(seed), whole_run(seed)
    system = result.system
    never_came = plan.entities - system.inside_at_start - system.entered
    assert not never_came or (
        never_came > 0 and "OnDemand" in str(plan) and plan.may_strand | bool(ring)
    )
    ledger.check_counts(result)
    # A piece waits in its Join for one that is left over.
    left_in = {name for name in ledger.whereabouts(result).values() if "join" not in name}
    is_accounted_for = left_in <= plan.spare_parts if left_in else not system.inside
    assert ring or plan.may_strand or is_accounted_for, "Stranded"

    until = max(result.end, 1) + AFTERMATH * unit_of(seed) / (1 if system.inside else 5)
    longer = stepped_by_simpy(result.model, until, seed)
    fm.assert_same_trace(result.trace, longer.trace)
    ledger.check_nothing_is_kept(longer)


@each_seed
def test_waits_work_and_the_time_of_each_unit_add_up(seed):
    result = whole_run(seed)[0]
    ledger.check_waits(result)
    ledger.check_work(result)
    ledger.check_units(result)
    ledger.check_staffing(result)


@each_seed
def test_figures_agree_however_they_are_kept(seed):
    if seed % 2 == 0:
        model, unit = plan_of(seed).build(), unit_of(seed)
        settings = {"until": 23 * unit, "warmup": seed % 4 * 2 * unit, "seed": seed}
        figures = all_figures(outcome(model.run, **settings)[0])
        for other in ({"record": False}, {"trace": True}):
            assert all_figures(outcome(model.run, **settings, **other)[0]) == figures


@each_seed
def test_between_instants_no_request_that_waits_could_be_granted(seed):
    plan = random_plan(seed)
    if "'fit'" in str(plan):  # There, time alone can end the reason for holding one back.
        return
    sim = plan.build().start(seed=seed)
    for until in range(40):
        outcome(sim.run, until + 0.37)
        needs = [need for source in sim._run.sources.values() for need in source.wanted_by]
        assert [need.first.entity for need in needs if need.fits(need.first)] == []


@each_seed
def test_a_stock_is_owed_nothing_once_all_have_left_and_was_asked_for_all_that_it_gave(seed):
    result = whole_run(seed)[0]
    if "gauze" in result.model.stocks and not (
        result.system.inside or "OnDemand" in str(plan_of(seed))
    ):
        notes = result.snapshot.notes
        levels = [note.value for note in notes if (note.component, note.kind) == ("gauze", "level")]
        given = sum(max(before - after, 0) for before, after in pairwise(levels))
        totals = result.snapshot.stocks["gauze"]
        assert given <= totals.demanded and 0 <= totals.filled <= totals.demanded
        later = outcome(result.model.run, result.end + 50, seed=seed)[0].snapshot.stocks["gauze"]
        assert later.backlog_time == pytest.approx(totals.backlog_time)


def test_the_models_have_every_feature_and_most_of_them_empty():
    scripts = [str(plan_of(seed)) for seed in FEW]
    features = [
        *("AnyOf", "After", "Same", "Seize", "Release", "Assemble", "Split", "Batch", "Shop"),
        *("Slots", "Roster", "breaks", "'fit'", "'pause'", "initial={", "Maintenance", "Move"),
        *("'resume'", "'restart'", "'resample'", "preempt='lose'", "strict", "'scrap'", "batch="),
        *("'duty'", "'clock'", "'busy'", "'jobs'", "operator", "gauze:", "Conveyor", "Setup"),
    ]
    assert [each for each in features if not any(each in script for script in scripts)] == []
    runs = [whole_run(seed)[0] for seed in FEW]
    assert sum(not run.system.inside for run in runs) > len(runs) / 2
    notes = Counter(note.kind for run in runs for note in run.snapshot.notes)
    kinds = ["interrupted", "load", "kit", "join", "slots", "reneged", "balked", "trip", "level"]
    assert [kind for kind in kinds if not notes[kind]] == []


def digests():
    """For each of a few hundred models, all that it gives in our loop and under SimPy's."""
    models = [(plan_of(seed).build(), 40 * unit_of(seed)) for seed in range(200)]
    models += [(networks.build(networks.random_network(seed)), 40) for seed in range(100)]
    for seed, (model, until) in enumerate(models):
        ours = outcome(model.run, until, seed=seed, trace=True)[0]
        plain = outcome(model.run, until, seed=seed)[0]
        traces = ours.trace, stepped_by_simpy(model, until, seed).trace
        found = [*(trace.packed.tobytes() for trace in traces), str(all_figures(plain)).encode()]
        yield "-".join(hashlib.sha256(each).hexdigest()[:12] for each in found)


@pytest.mark.slow
@pytest.mark.skipif(not fm.compiled, reason="there is only the plain build")
def test_both_builds_give_the_same_traces_and_figures():
    script = (
        "from tests.operations.test_mixtures import digests, fm; print(fm.compiled, *digests())"
    )
    plain = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"FLOWMODEL_COMPILED": "0"},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert plain.stdout.split() == ["False", *digests()], plain.stderr
