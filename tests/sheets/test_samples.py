import runpy
from pathlib import Path

import pandas as pd
import pytest

import flowmodel as fm

DATA = Path(__file__).parents[2] / "notebooks" / "data"
CLOCK = {"start_time": "2026-03-02 08:00", "time_unit": "min"}


def test_the_script_makes_the_sample_files(tmp_path):
    runpy.run_path(str(DATA / "make_samples.py"))["main"](tmp_path)
    for name in ("arrivals.csv", "appointments.csv", "visits.csv", "calls.csv"):
        assert (tmp_path / name).read_text() == (DATA / name).read_text()
    assert pd.read_excel(tmp_path / "roster.xlsx", engine="openpyxl").equals(
        pd.read_excel(DATA / "roster.xlsx", engine="openpyxl")
    )


def test_replaying_the_log_against_the_roster_gives_the_logs_departures():
    visits = pd.read_csv(DATA / "visits.csv", parse_dates=["called", "left"])
    visits["service"] = (visits["left"] - visits["called"]).dt.total_seconds() / 60
    arrivals = fm.read_arrivals(visits, time="arrived", attributes=["service"], **CLOCK)
    nurses = fm.read_schedule(
        DATA / "roster.xlsx",
        period=("from", "to"),
        values="nurses",
        holds="servers",
        repeat="day",
        **CLOCK,
    )
    result = fm.Model(
        fm.Arrivals("door", arrivals)
        >> fm.Queue("waiting room")
        >> fm.Process("nurse", lambda patient: patient["service"], servers=nurses)
        >> fm.Exit("home")
    ).run()
    log = fm.read_observed(DATA / "visits.csv", entered="arrived", left="left", **CLOCK)
    # The log is cut to whole seconds.
    assert result.entities()["left"].tolist() == pytest.approx(log.entities()["left"], abs=1 / 60)
