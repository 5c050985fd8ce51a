import pytest

import flowmodel as fm
from tests.shorthand import through

# Three come at 0 for one doctor and two rooms. The second waits 10 for the doctor; the third waits
# 10 for a room, and then 10 for the doctor.
WAITS = pytest.approx({("lobby", "exam"): 10 / 3, ("exam", "doctors"): 20 / 3})
DOCTORS = fm.Pool("doctors", 1, cost=2)
CLINIC = through(
    fm.Queue("lobby"), fm.Process("exam", 10, servers=2, needs={DOCTORS: 1}, cost=0.5), at=[0] * 3
)


@pytest.mark.parametrize("record", [True, False])
def test_waits_by_cause_add_up_to_the_mean_wait(record):
    table = CLINIC.run(record=record).waits_by_cause()
    assert table["mean_wait"].to_dict() == WAITS and table["time"].tolist() == [10, 20]
    table = CLINIC.replicate(2, record=record).waits_by_cause()
    assert table["mean"].to_dict() == WAITS
    assert table["share"].tolist() == pytest.approx([1 / 3, 2 / 3])


def test_a_long_replication_keeps_its_waits_by_cause():
    model = CLINIC.replace("in", pattern=fm.At([40 * (i // 3) for i in range(1800)]))
    assert model.replicate(1).waits_by_cause()["mean"].to_dict() == WAITS


def test_a_sweep_shows_which_wait_a_change_removes():
    table = CLINIC.sweep({"doctors.size": [1, 3]}, 2).waits_by_cause()
    assert table.loc[3, "mean"].tolist() == pytest.approx([10 / 3, 0])
    assert table.loc[3, "difference"].tolist() == pytest.approx([0, -20 / 3])


def test_nobody_waiting_gives_empty_tables():
    model = through()
    assert model.run().waits_by_cause().empty and model.replicate(2).waits_by_cause().empty
    assert fm.compare({"a": model, "b": model}, 2).waits_by_cause().empty


def test_costs_reach_sweeps_printouts_and_the_plot_of_utilization():
    sweep = CLINIC.sweep({"doctors.cost": [2, 3]}, 2)
    # For 30, there are two rooms at 0.5 and the doctor.
    assert sweep.table("system", "cost")["mean"].tolist() == [90, 120]
    assert sweep.summary().loc[(3, "doctors", "cost"), "difference"] == 30
    for results in (sweep, sweep[3], sweep[3].rerun(0)):
        assert "cost" in str(results) and " 120" in str(results)
    for results in (sweep[3], sweep[3].rerun(0)):
        labels = [label.get_text() for label in results.plot_utilization().get_yticklabels()]
        assert labels == ["exam (cost 30.0)", "doctors (pool, cost 90.0)"]


@pytest.mark.parametrize(
    "name",
    ["cost", "on_duty", "overtime", "failures", "consumed", "mean_level", "fill_rate", "orders"],
)
def test_a_measure_wins_over_a_newer_figure_of_its_name(name):
    runs = CLINIC.replicate(
        2, measures={name: lambda result: 7 + result.seed % 2}, precision={name: 100}
    )
    assert runs.interval(name).mean == runs.interval("system", name).mean == 7.5
    assert runs.runs()[name].tolist() == [7, 8]
    assert runs.summary().loc[("system", name), "mean"] == 7.5
    assert runs.interval("doctors", "cost").mean == 60
