import re
import runpy
import sys
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import flowmodel as fm
from flowmodel.examples import (
    assembly_line,
    border_crossing,
    call_centre,
    conveyor_line,
    emergency_department,
    job_shop,
    tended_line,
    waiting_list,
    ward_beds,
)
from tests.cases import rows
from tests.oracle import reference

ORIGINAL = ["single_path", "two_entries", "two_queues"]
OPERATIONS = ["border_crossing", "conveyor_line"]
WHOLE = ["emergency_department", "assembly_line"]
FOLDER = Path(job_shop.__file__).parent


def run_as_script(name, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    runpy.run_path(str(FOLDER / f"{name}.py"), run_name="__main__")


@pytest.mark.parametrize("name", ORIGINAL)
def test_example_gives_the_reference_trace(name):
    model = import_module(f"flowmodel.examples.{name}").model
    result = model.run(draws=reference.read_case(f"original/{name}")["draws"], trace=True)
    assert rows(result.trace) == reference.read_trace(f"original/{name}")


@pytest.mark.slow
@pytest.mark.parametrize("name", ORIGINAL + OPERATIONS + WHOLE)
def test_script_prints_its_table_and_saves_its_plots_and_page(name, tmp_path, monkeypatch, capsys):
    folder = tmp_path / "not" / "yet there"
    run_as_script(name, monkeypatch, str(folder))
    assert "\nsystem " in capsys.readouterr().out
    for plot in ("throughput", "residence"):
        with Image.open(folder / f"{name}_{plot}.png") as picture:
            assert picture.size == (800, 400)
    assert "<script" in (folder / f"{name}.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_script_saves_into_figures_by_default(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_as_script("single_path", monkeypatch)
    assert (tmp_path / "figures" / "single_path_throughput.png").is_file()


def test_a_patient_keeps_a_bed_and_waits_less_if_critical():
    result = emergency_department.model.run(3 * 1440, seed=1, trace=True)
    assert result["beds"].entered == result["admission"].entered
    assert result["lab"].entered + result["samples"].inside == result["exam"].left
    waited = result.summary(by="level")["mean_wait"]
    waited = waited["doctor queue"] + waited["exam"]
    assert waited["critical"] < waited["urgent"] < waited["minor"]
    assert any(note.kind == "interrupted" for note in result.snapshot.notes)


def test_the_works_holds_20_frames_and_uses_two_wheels_and_a_saddle_for_each_bicycle():
    sim = assembly_line.model.start(seed=1)
    result = sim.run(2400)
    built = result["build"].left + result["build"].inside
    assert (result["cards"].mean_count, result.system.consumed) == (pytest.approx(20), 2 * built)
    assert (40 - built - sim["saddles"].level) % 50 == 0
    assert result.system.lost == result["scrap"].entered > 0
    assert result["technician"].entered == result["weld"].failures + result["lace"].failures


@pytest.mark.slow
def test_law_and_keltons_job_shop_has_its_long_run_utilizations():
    hours = {
        1: {"c": 0.5, "a": 0.6, "b": 0.85, "e": 0.5},
        2: {"d": 1.1, "a": 0.8, "c": 0.75},
        3: {"b": 1.2, "e": 0.25, "a": 0.7, "d": 0.9, "c": 1.0},
    }
    steps = {job: [(s, fm.Erlang(mean=t, k=2)) for s, t in hours[job].items()] for job in hours}
    machines = {s: {"servers": n} for s, n in zip("abcde", [3, 2, 4, 3, 1], strict=True)}
    mix = {"type": fm.Pick({1: 0.3, 2: 0.5, 3: 0.2})}
    jobs = fm.Arrivals("jobs", fm.Every(fm.Exponential(0.25)), attributes=mix)
    shop = fm.Shop(fm.Routing("type", steps), stations=machines)
    result = fm.Model(jobs >> shop >> fm.Exit("done")).run(30_000, seed=1, record=False)
    # Each is 4 jobs an hour times the mean work per job, over the machines. Over 30,000 hours
    # the standard error of the least certain, station b, is about 0.005.
    measured = [result[station].utilization for station in "abcde"]
    assert measured == pytest.approx([0.96, 0.99, 0.725, 0.973, 0.80], abs=0.015)


def sheet(name):
    return pd.read_csv(FOLDER / "data" / f"{name}.csv")


def test_orders_follow_their_routing_and_work_in_progress_the_rest_of_it():
    routes = sheet("routings").groupby("part")["station"].agg(list)
    expected = {row.order: routes[row.part] for row in sheet("orders").itertuples()}
    for row in sheet("work_in_progress").itertuples():
        route = routes[row.part]
        expected[row.order] = route[route.index(row.place.removesuffix(" queue")) :]
    visits = job_shop.shop("edd").run(seed=1).visits().sort_values("entered", kind="stable")
    work = visits[visits["component"].isin(job_shop.routing.stations)]
    assert {order: list(rows["component"]) for order, rows in work.groupby("order")} == expected


def test_the_ward_starts_full_discharges_by_day_and_sends_away_only_after_8_hours():
    result = ward_beds.model.run(28 * 24, seed=1)
    assert (result["ward"].inside_at_start, result["emergency"].inside_at_start) == (28, 2)
    assert result["other wards"].entered > 0
    assert result["other wards"].mean_wait >= 8 - 1e-9
    visits = result.visits()
    left = visits.loc[visits["component"] == "home", "entered_time"]
    weekend = left[left.dt.day_of_week >= 5]
    assert (set(left.dt.hour), set(weekend.dt.hour)) == ({11, 16}, {11})
    assert weekend.dt.date.value_counts().max() == 2


def test_the_list_starts_as_its_sheet_has_it_and_fills_every_slot():
    waited = pd.Timestamp("2026-03-02") - pd.to_datetime(sheet("waiting_list")["referred"])
    result = waiting_list.model.run(2, seed=1)
    first = result.census(every=1, within=18).iloc[0]
    assert first["count"] == 2000
    assert first["share_within"] == pytest.approx((waited.dt.days <= 18 * 7).mean())
    assert (result["clinic"].entered, result["treated"].entered) == (2 * (50 + 45), 2 * (18 + 18))


def test_technical_agents_take_the_billing_calls_that_overflow_and_all_have_lunch():
    result = call_centre.model.run(seed=1)
    overflow = result["technical agents"].entered - result["technical"].entered
    assert overflow == result["billing"].entered - result["billing agents"].entered > 0
    for team, agents in sheet("agents").groupby("team")["agents"].sum().items():
        assert result[f"{team} agents"].breaks == pytest.approx(30 * agents)


def test_a_tended_machines_oee_is_its_good_parts_times_their_running_time():
    result = tended_line.model.run(2400, seed=1)
    for name, minutes in tended_line.MINUTES.items():
        good = result[name].oee * 2400 / minutes
        assert result[name].left - 1e-6 <= good <= result[name].left + 1 + 1e-6
    assert result.system.lost == result.downtime()["count"].xs("jam", level="mode").sum() > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("ward_beds", r"32 beds - 28 beds"),
        # With 27 more leaving than coming each week, the list takes most of a year to shorten.
        ("waiting_list", r"under 18 weeks after 4\d weeks"),
        ("call_centre", r"new roster - today"),
        ("job_shop", r'"(edd|slack|critical ratio)" ships the most on time'),
        ("tended_line", r"maintenance +\d"),
        ("vehicle_fleet", r"\d vehicles are enough"),
        ("ward_nurses", r"back to the desk:\n  metres walked"),
    ],
)
def test_study_gives_its_answer_and_saves_what_it_names(
    name, answer, tmp_path, monkeypatch, capsys
):
    run_as_script(name, monkeypatch, str(tmp_path))
    printed = capsys.readouterr().out
    assert re.search(answer, printed)
    pages = set(re.findall(r"\w+\.html", printed))
    assert pages == {path.name for path in tmp_path.glob("*.html")} != set()
    assert list(tmp_path.glob(f"{name}_*.png"))


def test_border_refers_visitors_more_often_than_citizens():
    entered = border_crossing.model.run(seed=1).summary(by="kind")["entered"]
    referred = entered["secondary"] / entered["system"]
    # Three standard errors, for about 810 citizens and 270 visitors.
    assert referred["citizen"] == pytest.approx(0.02, abs=0.015)
    assert referred["visitor"] == pytest.approx(0.15, abs=0.065)


def test_breakdown_of_the_sealer_fills_the_buffer_and_blocks_the_filler():
    result = conveyor_line.model.run(480, seed=1)
    assert result["buffer"].max_count == 4 / 0.5
    assert 0 < result["filler"].blocked < result["sealer"].down
