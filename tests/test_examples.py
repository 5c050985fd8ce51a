import runpy
import sys
from importlib import import_module
from pathlib import Path

import pytest
from PIL import Image

from flowmodel.examples import (
    assembly_line,
    border_crossing,
    conveyor_line,
    emergency_department,
    job_shop,
)
from tests.cases import rows
from tests.oracle import reference

ORIGINAL = ["single_path", "two_entries", "two_queues"]
OPERATIONS = ["border_crossing", "conveyor_line", "job_shop"]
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
def test_job_shop_has_its_long_run_utilizations():
    # Each is 4 jobs an hour times the mean work per job, over the machines. Over 30,000 hours
    # the standard error of the least certain, station 2, is about 0.005.
    result = job_shop.model.run(30_000, seed=1, record=False)
    measured = [result[f"station {number}"].utilization for number in range(1, 6)]
    assert measured == pytest.approx([0.96, 0.99, 0.725, 0.973, 0.80], abs=0.015)


def test_jobs_visit_their_stations_in_order():
    visits = job_shop.model.run(100, seed=1).visits()
    done = visits["entity"].isin(visits.loc[visits["component"] == "done", "entity"])
    work = visits[done & visits["component"].str.startswith("station")]
    orders = work["component"].str[-1].groupby([work["type"], work["entity"]]).agg("".join)
    assert set(orders.droplevel("entity").items()) == {(1, "3125"), (2, "413"), (3, "25143")}


def test_border_refers_visitors_more_often_than_citizens():
    entered = border_crossing.model.run(seed=1).summary(by="kind")["entered"]
    referred = entered["secondary"] / entered["system"]
    # Three standard errors, for about 810 citizens and 270 visitors.
    assert referred["citizen"] == pytest.approx(0.02, abs=0.015)
    assert referred["visitor"] == pytest.approx(0.15, abs=0.065)


def test_breakdown_of_the_sealer_fills_the_buffer_and_blocks_the_filler():
    result = conveyor_line.model.run(480, seed=1)
    assert result["buffer"].max_count == 4 / 0.5 + 1
    assert 0 < result["filler"].blocked < result["sealer"].down
