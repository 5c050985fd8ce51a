"""The cases of docs/validation.md, and checks that those cases are able to fail."""

import dataclasses
import math
import re

import numpy as np
import pytest

import flowmodel as fm
from benchmarks import validate
from benchmarks.validation import (
    against_ciw,
    cases,
    conveyor,
    finding,
    from_logs,
    holding,
    lines,
    machines,
    operations,
    page,
    queues,
    sampling,
    theory,
)
from benchmarks.validation.rows import Estimate, Match

LONG = (
    *cases.SLOW,
    *(holding.preemption, holding.fork_join, machines.renewal, machines.census_start),
    *(sampling.coverage, lines.stool_factory, lines.blocking_lines, queues.jackson),
    *(operations.priorities, against_ciw.against_ciw),
)


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, marks=[pytest.mark.slow] * (case in LONG))
        for case in cases.CASES
        if case not in cases.LONGEST
    ],
    ids=lambda case: case.__name__,
)
def test_case_passes_and_the_page_shows_what_it_finds(case):
    def repeatable(text):
        """Without rounding errors and timings, which are the machine's."""
        return re.sub(r"within (0|\de-\d\d) \||\| Processor time .*", "", text)

    rows = cases.run(case)
    written = repeatable(validate.PAGE.read_text(encoding="utf-8"))
    assert repeatable(page.entry(case, rows)) in written
    failed = [row.label for row in rows if not row.passed and row.label != "Processor time"]
    if case is finding.finding and failed == [finding.line.__doc__.removesuffix(".")]:
        pytest.xfail("The finding misses its bar on these lines, as the page says.")
    assert failed == []


@pytest.mark.parametrize(
    ("stations", "buffer", "published"), [(2, 0, 0.6667), (3, 0, 0.5641), (3, 1, 0.6705)]
)
def test_the_chain_of_a_line_gives_the_known_throughputs(stations, buffer, published):
    assert theory.line_throughput(stations, buffer) == pytest.approx(published, abs=5e-5)


def test_the_formulas_agree_where_they_overlap():
    chances = theory.birth_death(2.1, lambda count: min(count, 3), 300)
    assert theory.erlang_c(3, 2.1) == pytest.approx(chances[3:].sum())
    assert theory.pollaczek_khinchine(0.5, 1, 1) == theory.mmc_wait(0.5, 1, 1) == 1
    assert theory.cobham([0.25, 0.25], [1, 1]) == pytest.approx([2 / 3, 4 / 3])
    # With one place and equal rates, it is taken at time t with a chance of (1 - exp(-2t)) / 2.
    assert theory.mean_count_from_empty(1, 1, 1, 1) == pytest.approx((1 + math.exp(-2)) / 4)


def test_service_that_is_five_percent_slow_fails_every_row(monkeypatch):
    right = queues.one_queue
    monkeypatch.setattr(queues, "one_queue", lambda door, _: right(door, fm.Exponential(1.05)))
    assert not any(row.passed for row in cases.run(queues.mm1))


def test_the_wrong_kind_of_belt_does_not_match():
    belts = [conveyor.Belt.random(np.random.default_rng(seed)) for seed in range(5)]
    matches = [Match.of("", conveyor.exact(b, True), conveyor.stepped(b, False)) for b in belts]
    assert not all(match.passed for match in matches)


def test_one_more_waiting_place_does_not_match_ciw():
    network = against_ciw.Network.stool_factory(np.random.default_rng(1), 1, 7)
    ours = against_ciw.in_flowmodel(dataclasses.replace(network, places=[3, 3, 4]))
    assert not Match.of("", ours, against_ciw.in_ciw(network)[0]).passed


@pytest.mark.slow
def test_maintenance_that_does_not_renew_and_an_empty_start_both_fail():
    assert not any(row.passed for row in machines.renewal(1, renews=False))
    assert not all(row.passed for row in machines.census_start(1, from_census=False))


def test_the_renewal_function_of_two_phases_is_the_known_one():
    exact = 3 / 2 - (1 - math.exp(-2 * 3)) / 4
    assert theory.renewals(lambda t: 1 - np.exp(-t) * (1 + t), 3) == pytest.approx(exact, abs=1e-5)


@pytest.mark.slow
def test_a_random_model_is_drafted_from_its_log_and_agrees_with_it():
    clinic = from_logs.Clinic.random(1)
    log = from_logs.logged(clinic.model, 1)
    draft = from_logs.drafted(log)
    assert clinic.share_right(draft) == 1
    assert draft.replicate(10, until=log.end, seed=1).validate(log).agrees


def test_nan_never_passes():
    assert not Match.of("", [1, math.nan], [1, 2]).passed
    assert not Estimate("", 1, *[math.nan] * 4, 30).passed


def test_the_command_writes_a_failure_on_the_page_and_exits_with_1(monkeypatch, tmp_path):
    def wrong(seed):
        """Wrong: sums"""
        return [Match.of("Times", [1], [2])]

    monkeypatch.setattr(cases, "CASES", (wrong,))
    monkeypatch.setattr(validate, "PAGE", tmp_path / "page.md")
    assert validate.main([]) == 1
    assert (
        "| Wrong | sums | 0/1 | Times | 1 equal | within 1e+00 **FAIL** |"
        in validate.PAGE.read_text(encoding="utf-8")
    )
